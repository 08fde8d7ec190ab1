/* llama.cpp's server, in the jail. One thread at a time may use one. */
#ifndef BT_QUARANTINE_SERVER_H
#define BT_QUARANTINE_SERVER_H

#include "model/model.h"

typedef struct bt_llama_server bt_llama_server;

typedef struct {
  char *program; /* as configured, or NULL to search for it */
  char *model_file;
  int64_t context, threads;
  json_t *devices, *files; /* lists of absolute paths, or NULL */
} bt_llama_settings;

/* The real paths of the program and the model, both the caller's. Fails with BT_MODEL, saying what to do. */
BT_MUST_CHECK bt_status bt_llama_locate(const bt_llama_settings *settings, char **program, char **model_file);

/* Starts the program in the jail without a model, and gives the line on which it lists the processor's
 * features that it uses, or "" if it prints none. */
BT_MUST_CHECK bt_status bt_llama_features(const bt_llama_settings *settings, char **out);

/* Returns once the model is loaded. With a `prompt_folder` the server can write there, so it must never be
 * shown untrusted text. */
BT_MUST_CHECK bt_status bt_llama_start(const bt_llama_settings *settings, const char *prompt_folder,
                                       bt_deadline deadline, bt_llama_server **out);
void bt_llama_free(bt_llama_server *server); /* Kills it. Accepts NULL. */
bool bt_llama_has_ended(const bt_llama_server *server);

/* Takes `request`. No failure repeats the server's words, which can quote what the model read or wrote. */
BT_MUST_CHECK bt_status bt_llama_post(bt_llama_server *server, const char *path, json_t *request,
                                      bt_deadline deadline, json_t **out);
/* The same for a completion that is streamed. It gives the last event, with all of the text as its "content".
 */
BT_MUST_CHECK bt_status bt_llama_stream(bt_llama_server *server, json_t *request, const bt_listener *listener,
                                        bt_deadline deadline, json_t **out);
#endif
