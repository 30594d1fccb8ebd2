/* Cuts a report's text down before json-c sees it. Nine tenths of one are of no use to a fleet. */
#ifndef ROCEGUARD_COMMON_JSON_SKIM_H
#define ROCEGUARD_COMMON_JSON_SKIM_H

/*
 * A copy, for the caller to free, without the findings that pass and the tables that no fleet
 * reads. It is for speed alone: what it does not recognise, it leaves as it is.
 */
char *report_text_skim(const char *text);

#endif
