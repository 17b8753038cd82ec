/* SPDX-License-Identifier: MIT */
/* Finds profk's files from this command's own place, so that an installation can be moved. */
#ifndef PROFK_LAUNCH_INSTALLATION_H
#define PROFK_LAUNCH_INSTALLATION_H

#define LIBRARY_SONAME "libprofk.so.1"

/* The absolute path of a directory beside bin/, such as "lib". */
const char *installed_directory(const char *name);

/* The absolute path of a file in lib/. Ends the command if the file is missing. */
const char *installed_library(const char *name);

#endif
