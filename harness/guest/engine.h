#pragma once

#include "harness/engine/engine.h"
