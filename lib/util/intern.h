/* Making texts that need no owner; see text_intern(). They are never freed, so not for bulk data.
 */
#pragma once

#include "lib/util/strv.h"
#include "lib/util/text.h"

#define intern_printf(...) text_intern_taken(xprintf(__VA_ARGS__))
#define intern_join(list, separator) text_intern_taken(strv_join(list, separator))
#define intern_prose(list) text_intern_taken(strv_join_prose(list))
#define intern_printable(text) text_intern_taken(text_printable(text))
