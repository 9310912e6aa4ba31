package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/files/examine"
)

// HasText reports whether Text can read a media type.
func HasText(mediaType string) bool { return mediaType == examine.PDF || isText(mediaType) }

// Text returns a text file as UTF-8, or a PDF's text under a heading for each page.
func (f *Files) Text(ctx context.Context, id, mediaType string) (string, error) {
	original, err := f.Open(ctx, id)
	if err != nil {
		return "", err
	}
	defer original.Close()
	if mediaType != examine.PDF {
		data, err := io.ReadAll(config.Decoded(original))
		if err == nil && !utf8.Valid(data) {
			return "", errors.New("it is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as CSV UTF-8)")
		}
		return string(data), err
	}
	pages, err := examine.Pages(ctx, original)
	if err != nil {
		return "", err
	}
	if strings.Join(pages, "") == "" {
		return "", errors.New("it has no text, so it is probably a scan, whose pages can be sent as images")
	}
	var text strings.Builder
	for i, page := range pages {
		fmt.Fprintf(&text, "[Page %d]\n%s\n\n", i+1, page)
	}
	return text.String(), nil
}
