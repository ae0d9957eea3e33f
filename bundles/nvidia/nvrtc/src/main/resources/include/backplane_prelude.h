/* What the standard headers for NVRTC share. */
#pragma once
/* CUDA's C++ library defines INT_MAX, INFINITY and others again, with the same values in other words. */
#if __has_include(<cuda/std/version>)
#pragma nv_diag_suppress 47
#endif
