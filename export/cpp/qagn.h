/* Answers questions with an exported qagn model. No Python is needed, and no exception leaves these functions. */
#ifndef QAGN_H
#define QAGN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct qagn_model qagn_model;

/* Loads a file from `qagn export`, and checks that it repeats the answers stored with it.
 * `device` is "cpu", "cuda" or "cuda:N"; NULL is "cpu".
 * On failure it returns NULL, and sets *error, unless `error` is NULL, to a message for qagn_free. */
qagn_model* qagn_load(const char* path, const char* device, char** error);

/* Takes one record as UTF-8 JSON, and returns its row as JSON, for qagn_free.
 * A record that can't be answered gives an error row. NULL means a NULL argument, or no memory even for that row.
 * Any number of threads may call it on one model at once. */
char* qagn_answer(const qagn_model* model, const char* record, size_t length, int top_k);

/* Both take NULL. */
void qagn_free(char* text);
void qagn_unload(qagn_model* model);

#ifdef __cplusplus
}
#endif

#endif
