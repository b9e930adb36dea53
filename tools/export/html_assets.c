/* Embeds the stylesheet and the script of the HTML page. */
#include "tools/export/html.h"

const char html_stylesheet[] = {
#embed "report.css" suffix(, 0)
};

const char html_script[] = {
#embed "report.js" suffix(, 0)
};
