/* A library with CUPTI's soname and none of its functions, which hides any installed CUPTI. */
const char no_cupti = 1;
