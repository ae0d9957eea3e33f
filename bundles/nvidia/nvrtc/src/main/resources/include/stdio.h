/* Device code has printf alone. */
#pragma once
#include "stddef.h"

namespace std {
using ::printf;
}
