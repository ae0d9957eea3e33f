/* The part of string.h that device code has. */
#pragma once
#include "stddef.h"

namespace std {
using ::memcpy; using ::memset;
}
