#ifndef BE_REPORT_IMAGE_H
#define BE_REPORT_IMAGE_H

#include "report/plot.h"

/* A plot as an SVG file, with its title, its conclusions and its legend. It brings its own ground,
 * so it reads on a page of any colour. `source` says where a document was measured. */
void be_image_write(be_plot *plot, const char *title, be_text (*source)(const json_t *document));

#endif
