package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
)

// Save writes img to path as a compact PNG without losing anything: with a
// palette if it has few enough colours, and otherwise in full colour.
func Save(path string, img image.Image) error {
	if paletted, ok := withPalette(img); ok {
		img = paletted
	}
	var buf bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestCompression}
	if err := encoder.Encode(&buf, img); err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	if err := os.WriteFile(path, buf.Bytes(), 0o644); err != nil {
		return fmt.Errorf("save picture: %w", err)
	}
	return nil
}

func withPalette(img image.Image) (*image.Paletted, bool) {
	bounds := img.Bounds()
	paletted := image.NewPaletted(bounds, nil)
	indices := map[color.Color]uint8{}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := img.At(x, y)
			index, ok := indices[c]
			if !ok {
				if len(indices) == 256 {
					return nil, false
				}
				index = uint8(len(indices))
				indices[c] = index
				paletted.Palette = append(paletted.Palette, c)
			}
			paletted.SetColorIndex(x, y, index)
		}
	}
	return paletted, true
}
