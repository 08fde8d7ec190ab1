/* The messages that pass between the library, the launcher's processes (launch.h) and the proxy. */
#ifndef BT_SANDBOX_MESSAGE_H
#define BT_SANDBOX_MESSAGE_H

#include "sandbox/sandbox.h"

/* Enough for the notes about a few dozen paths; further ones are only counted. */
#define BT_MESSAGE_TEXT 8192

typedef enum {
  BT_REFUSED_READ,
  BT_REFUSED_WRITE,
  BT_REFUSED_IN_PART /* a text of ours was read in place of the file */
} bt_refused;

typedef enum {
  BT_MESSAGE_GO,        /* inwards: carry on */
  BT_MESSAGE_SIGNAL,    /* inwards: `number` */
  BT_MESSAGE_DISCARD,   /* inwards: end, and do not sweep */
  BT_MESSAGE_LISTENER,  /* with a socket that listens inside, for the proxy; answered by GO */
  BT_MESSAGE_INWARD,    /* with the socket on which the proxy sends SOCKET to init; answered by GO */
  BT_MESSAGE_SOCKET,    /* asks for a socket of the family `number`, and is answered with one */
  BT_MESSAGE_PUBLISHED, /* to the proxy: a socket that listens on the host, for the port `number` inside */
  BT_MESSAGE_LAYER,     /* with the root of the overlay that is entry `number` */
  BT_MESSAGE_STOP,      /* to init: end every other process; answered by ENDED */
  BT_MESSAGE_VERIFY,    /* to init, with a socket: start the verifier on it */
  BT_MESSAGE_LEND,      /* from the witness: let git change the path `text`; `number` answers */
  BT_MESSAGE_TRACK,     /* the same, to copy the file that comes with it into the git configuration `text` */
  BT_MESSAGE_REMOVE,    /* the same, to remove the folder `text` with the protected paths in it */
  BT_MESSAGE_REVIEW,    /* to the supervisor: sweep now; answered with notes, as in ENDED */
  BT_MESSAGE_REFUSED,   /* before REVIEW or ENDED: access to the path `text`; `number` is a bt_refused */
  BT_MESSAGE_STARTED,
  BT_MESSAGE_FAILED, /* `text` says why */
  BT_MESSAGE_ENDED,  /* `exit`; `text` holds notes, each ended by a NUL */
} bt_message_kind;

typedef struct {
  bt_message_kind kind;
  int number;
  bt_exit exit;
  size_t length;
  char text[BT_MESSAGE_TEXT];
} bt_message;

/* Over a SOCK_SEQPACKET socket. A descriptor is -1 where there is none. False means the peer has gone. */
bool bt_message_send(int socket, const bt_message *message, int descriptor);
bool bt_message_tell(int socket, bt_message_kind kind, int number, int descriptor);
bool bt_message_say(int socket, bt_message_kind kind, int number, const char *text, int descriptor);
bool bt_message_receive(int socket, bt_message *out, int *descriptor);
#endif
