//go:build !unix

package fetch

func viewFile(path string, use func([]byte)) error { return viewCopy(path, use) }
