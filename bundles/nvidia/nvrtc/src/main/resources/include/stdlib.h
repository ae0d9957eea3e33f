/* The part of stdlib.h that device code has. */
#pragma once
#include "stddef.h"

namespace std {
using ::abs; using ::free; using ::labs; using ::llabs; using ::malloc;
}
