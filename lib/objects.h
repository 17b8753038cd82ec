/* SPDX-License-Identifier: MIT */
/* Tells each recording which ELF objects are loaded. */
#ifndef PROFK_OBJECTS_H
#define PROFK_OBJECTS_H

/* Under the lock, when a recording starts. */
void profk_objects_note_all(void);

#endif
