# The toolchain of the recorder's tarball: conda-forge's current GCC and libraries, for glibc 2.28.
# `./dev portable` puts them in build/toolchain.
get_filename_component(prefix ${CMAKE_CURRENT_LIST_DIR}/../build/toolchain ABSOLUTE)
set(CMAKE_C_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_SYSROOT ${prefix}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_PREFIX_PATH ${prefix} ${prefix}/from-system)
set(CMAKE_IGNORE_PREFIX_PATH /usr /)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${prefix}/include ${prefix}/from-system/include)
set(ENV{PKG_CONFIG_LIBDIR} ${prefix}/lib/pkgconfig)
# Its iconv.h comes before that of glibc, so its library is needed too.
set(Iconv_IS_BUILT_IN FALSE)
