package picture

import (
	"image"
	"image/color"
	"image/draw"
)

func cover(mask *image.Alpha, area image.Rectangle, alpha uint8) {
	draw.Draw(mask, area, image.NewUniform(color.Alpha{A: alpha}), image.Point{}, draw.Src)
}

// outline is a light stroke just inside the edge of a rounded rectangle.
func outline(r image.Rectangle, radius int) *image.Alpha {
	mask, hole := roundedRectangle(r, radius), roundedRectangle(r.Inset(light), radius-light)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			mask.Pix[mask.PixOffset(x, y)] -= hole.AlphaAt(x, y).A
		}
	}
	return mask
}

// roundedRectangle smooths its corners by counting samples in integers, which
// come out the same on every processor.
func roundedRectangle(r image.Rectangle, radius int) *image.Alpha {
	const side = 4 // samples along a pixel, at the odd multiples of 1/(2*side)
	mask := image.NewAlpha(r)
	cover(mask, r, 0xff)
	reach := 2 * side * radius
	for y := range radius {
		for x := range radius {
			inside := 0
			for i := range side * side {
				dx, dy := reach-2*(side*x+i%side)-1, reach-2*(side*y+i/side)-1
				if dx*dx+dy*dy <= reach*reach {
					inside++
				}
			}
			alpha := color.Alpha{A: uint8(0xff * inside / (side * side))}
			mask.SetAlpha(r.Min.X+x, r.Min.Y+y, alpha)
			mask.SetAlpha(r.Max.X-1-x, r.Min.Y+y, alpha)
			mask.SetAlpha(r.Min.X+x, r.Max.Y-1-y, alpha)
			mask.SetAlpha(r.Max.X-1-x, r.Max.Y-1-y, alpha)
		}
	}
	return mask
}

// coarsen rounds mask, in place, to 16 levels. The eye cannot tell at this
// scale, and the file is much smaller for having fewer colours.
func coarsen(mask *image.Alpha) *image.Alpha {
	const step = 0xff / 15
	for i, alpha := range mask.Pix {
		mask.Pix[i] = uint8((int(alpha) + step/2) / step * step)
	}
	return mask
}
