package native

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// heifStatus is the first word of a struct heif_error, which is returned in a register: its code, then its subcode.
type heifStatus uint64

func (s heifStatus) err() error {
	if code := uint32(s); code != 0 {
		return fmt.Errorf("the pixel data is damaged or cut short (libheif error %d.%d)", code, s>>32)
	}
	return nil
}

// HEIF is libheif, for reading HEIC.
type HEIF struct {
	createContext  func() uintptr
	destroyContext func(context uintptr)
	limitSide      func(context uintptr, side int32)
	hasDecoder     func(format int32) int32
	read           func(context uintptr, data *byte, size, options uintptr) heifStatus
	primary        func(context uintptr, handle *uintptr) heifStatus
	releaseHandle  func(handle uintptr)
	decode         func(handle uintptr, picture *uintptr, space, chroma int32, options uintptr) heifStatus
	releasePicture func(picture uintptr)
	width, height  func(picture uintptr, channel int32) int32
	depth          func(picture uintptr, channel int32) int32
	plane          func(picture uintptr, channel int32, stride *int32) *byte
}

// LoadHEIF loads the library, if it has a decoder for HEVC.
func LoadHEIF() (*HEIF, error) {
	l, h := open("libheif", 1), new(HEIF)
	bind(l, &h.createContext, "heif_context_alloc")
	bind(l, &h.destroyContext, "heif_context_free")
	bind(l, &h.limitSide, "heif_context_set_maximum_image_size_limit")
	bind(l, &h.hasDecoder, "heif_have_decoder_for_format")
	bind(l, &h.read, "heif_context_read_from_memory_without_copy")
	bind(l, &h.primary, "heif_context_get_primary_image_handle")
	bind(l, &h.releaseHandle, "heif_image_handle_release")
	bind(l, &h.decode, "heif_decode_image")
	bind(l, &h.releasePicture, "heif_image_release")
	bind(l, &h.width, "heif_image_get_width")
	bind(l, &h.height, "heif_image_get_height")
	bind(l, &h.depth, "heif_image_get_bits_per_pixel")
	bind(l, &h.plane, "heif_image_get_plane_readonly")
	if l.err != nil {
		return nil, l.err
	}
	h.destroyContext(h.createContext()) // the first context loads the library's plug-ins
	const hevc = 1
	if h.hasDecoder(hevc) == 0 {
		return nil, errors.New("libheif lacks an HEVC decoder")
	}
	return h, nil
}

// Decode decodes f's primary picture, cropped and upright.
func (h *HEIF) Decode(a *raster.Arena, f *container.File) (raster.Image, error) {
	const spaceRGB, chromaRGBA, channelInterleaved = 1, 11, 10
	context := h.createContext()
	defer runtime.KeepAlive(f) // the context reads the file until it is destroyed
	defer h.destroyContext(context)
	h.limitSide(context, int32(max(f.Width, f.Height)+1024)) // with room for what is cropped, and for a grid's tiles
	if err := h.read(context, &f.Still[0], uintptr(len(f.Still)), 0).err(); err != nil {
		return raster.Image{}, err
	}
	var handle, picture uintptr
	if err := h.primary(context, &handle).err(); err != nil {
		return raster.Image{}, err
	}
	defer h.releaseHandle(handle)
	if err := h.decode(handle, &picture, spaceRGB, chromaRGBA, 0).err(); err != nil {
		return raster.Image{}, err
	}
	defer h.releasePicture(picture)

	var stride int32
	pixels := h.plane(picture, channelInterleaved, &stride)
	width, height := int(h.width(picture, channelInterleaved)), int(h.height(picture, channelInterleaved))
	if pixels == nil || h.depth(picture, channelInterleaved) != 32 || !f.HasCroppedSize(width, height) {
		return raster.Image{}, container.ErrWrongSize
	}
	src, dst := unsafe.Slice(pixels, int(stride)*(height-1)+4*width), a.Plane(width, height, 4)
	for y := range height {
		copy(dst.Row(y), src[y*int(stride):])
	}
	return raster.FromImage(a, dst.Image()), nil
}
