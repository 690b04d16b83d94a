// Part of the tarball's program only. conda-forge's mimalloc does not replace malloc by itself, and reading
// Kafka fast depends on that.
#include <mimalloc.h>

extern "C" {
void* malloc(size_t size) { return mi_malloc(size); }
void* calloc(size_t nmemb, size_t size) { return mi_calloc(nmemb, size); }
void* realloc(void* ptr, size_t size) { return mi_realloc(ptr, size); }
void free(void* ptr) { mi_free(ptr); }
void* aligned_alloc(size_t alignment, size_t size) { return mi_aligned_alloc(alignment, size); }
void* memalign(size_t alignment, size_t size) { return mi_memalign(alignment, size); }
int posix_memalign(void** memptr, size_t alignment, size_t size) {
  return mi_posix_memalign(memptr, alignment, size);
}
void* valloc(size_t size) { return mi_valloc(size); }
void* pvalloc(size_t size) { return mi_pvalloc(size); }
size_t malloc_usable_size(void* ptr) { return mi_usable_size(ptr); }
}
