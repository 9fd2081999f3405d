package main

import (
	"errors"
	"image"
	"image/color"
	"image/png"
	"os"
	"slices"
)

// writePicture saves the inner points of u as a PNG, black where it is coldest
// and through red and yellow to white where it is hottest.
func writePicture(path string, p problem, u []float64) error {
	low, high := slices.Min(u), slices.Max(u)
	img := image.NewRGBA(image.Rect(0, 0, p.n, p.n))
	for row := range p.n {
		for col := range p.n {
			heat := 3 * (u[row*p.width()+col+1] - low) / (high - low)
			glow := func(from float64) uint8 { return uint8(255 * min(max(heat-from, 0), 1)) }
			img.SetRGBA(col, row, color.RGBA{R: glow(0), G: glow(1), B: glow(2), A: 255})
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(file, img), file.Close())
}
