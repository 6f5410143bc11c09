#pragma once

#include "harness/run/duration.h"
