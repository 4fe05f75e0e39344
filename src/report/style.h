#ifndef BE_REPORT_STYLE_H
#define BE_REPORT_STYLE_H

/* CSS: the colours and the plots, which a standalone image needs too; and the rest of the page. */
extern const char be_style_plots[], be_style_page[];

#endif
