/* What the figures of the bench suites show, in words. */
#ifndef BE_REPORT_CONCLUSIONS_H
#define BE_REPORT_CONCLUSIONS_H

#include "report/figure.h"

/* Names the highest point. It suits any plot of a rate. */
be_text be_conclude_peak(const be_evidence *evidence);

be_text be_conclude_sweep(const be_evidence *evidence);
be_text be_conclude_copies(const be_evidence *evidence);
be_text be_conclude_classic(const be_evidence *evidence);
be_text be_conclude_precision(const be_evidence *evidence);
be_text be_conclude_vector(const be_evidence *evidence);
be_text be_conclude_transfer(const be_evidence *evidence);
be_text be_conclude_roofline(const be_evidence *evidence);
be_text be_conclude_intensity(const be_evidence *evidence);
be_text be_conclude_scale(const be_evidence *evidence);
be_text be_conclude_sweeps(const be_evidence *evidence);
be_text be_conclude_phases(const be_evidence *evidence);

#endif
