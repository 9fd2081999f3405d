/* Loaded before the toolkit's stub, this plays a driver with one GPU, of compute capability 1.1.
 * cuInit returns the number in the variable INIT_RESULT. The driver is for CUDA 11.8, unless NEW_DRIVER is set. */
#include <stdlib.h>
#include <string.h>

int cuInit(unsigned flags) { return atoi(getenv("INIT_RESULT")); }
int cuDriverGetVersion(int *version) { *version = getenv("NEW_DRIVER") ? 99000 : 11080; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "GPU", room); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 1; return 0; }
