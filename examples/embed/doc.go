// Embed is Suri's embedding tables as a C shared library, which works on its caller's memory and
// CUDA streams. The file suri_embed.h is its interface. The folder c has a program that calls it,
// and python makes the tables a module of PyTorch.
//
//	make -C examples/embed check-c        # builds bin/embed/libsuri_embed.so; add TAGS=cuda for the GPU
//	make -C examples/embed check-python   # compares with torch.nn.EmbeddingBag
package main

// A shared library must have a main function, which is never called.
func main() {}
