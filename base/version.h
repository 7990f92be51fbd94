/* version.h: the one place that holds the version; the Makefile and the package read it from here. */
#pragma once

#define PERFLEDGER_VERSION "0.1.0"
