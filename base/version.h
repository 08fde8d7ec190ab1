/* The one place that states the version. The Makefile and the Python package read it from here. */
#ifndef BT_BASE_VERSION_H
#define BT_BASE_VERSION_H

#define BT_VERSION "0.1.0"
#endif
