/* Reports a game's frames to telemd. This is the C interface; telemd.hpp wraps it for C++.
 *
 * Call a recorder from one thread at a time, except where a call says that any thread may. Apart from
 * opening, registering a stat and closing, no call waits, locks or allocates.
 * Text is UTF-8, is copied before the call returns, and may be NULL
 * for none. A NULL recorder and a zeroed stat do nothing, so a game plays on without telemetry. */
#ifndef TELEMD_TELEMD_H
#define TELEMD_TELEMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct telemd_recorder telemd_recorder;

typedef struct telemd_pair {
  const char *key;
  const char *value;
} telemd_pair;

/* Says who is reporting. Only game is required; id defaults to a random one. */
typedef struct telemd_run {
  const char *id;
  const char *game;
  const char *build;
  int64_t build_time; /* seconds since 1970 */
  const char *branch;
  const char *commit;
  const char *build_config;
  const char *kind;
  const char *device;
  const char *machine;
  const char *cpu;
  const char *gpu;
  const char *driver;
  const char *os;
  const char *scenario;
  const char *config;
  double target_fps;
  const char *match;
  const char *role;
  const telemd_pair *labels;
  size_t label_count;
  const telemd_pair *settings;
  size_t setting_count;
} telemd_run;

/* Zero the options, then set run.game and either nats_url or post. */
typedef struct telemd_options {
  telemd_run run;

  const char *nats_url; /* nats:// or tls:// */
  const char *token;    /* for NATS */
  const char *ca_file;  /* a private authority's certificate, in PEM; turns TLS on */

  /* Posts body to /api/v1/batches with the engine's own HTTP, and returns the answer's status, or 0
   * if there was none. It runs on the recorder's thread, and should give up within seconds. */
  int (*post)(void *user, const void *body, size_t size);
  /* Hears why something failed, on the caller's thread or the recorder's. */
  void (*on_error)(void *user, const char *message);
  void *user;

  /* Bounds the batches kept while the daemon is away, 32 MiB by default. Beyond it the oldest are dropped. */
  size_t buffer_bytes;
} telemd_options;

/* Returns NULL, having told on_error, if the options cannot work. The daemon need not be up.
 *
 * When TELEMD_RUN_ID is set, as in an experiment, it and TELEMD_NATS_URL, TELEMD_TOKEN, TELEMD_GAME,
 * TELEMD_BUILD, TELEMD_CONFIG and TELEMD_KIND beat the options. */
telemd_recorder *telemd_open(const telemd_options *options);

/* Ends the run, waits up to wait_ms and one more attempt for acknowledgements, and frees the
 * recorder and its stats. Returns how many of the run's frames were dropped. Other threads must
 * have ended their scopes. */
uint64_t telemd_close(telemd_recorder *recorder, uint32_t wait_ms);

/* The run's id, valid until the recorder is closed. Any thread may call this and telemd_dropped. */
const char *telemd_run_id(const telemd_recorder *recorder);

/* Counts the frames that will never arrive. The run shows them as a gap. */
uint64_t telemd_dropped(const telemd_recorder *recorder);

/* The handle of a registered stat. Its fields are the recorder's own. */
typedef struct telemd_stat {
  float *value;
  int exclusive;
} telemd_stat;

/* Registers a stat that is absent from frames that do not set it. A name that is already
 * registered, in any ASCII letter case, gives the same stat. */
telemd_stat telemd_register(telemd_recorder *recorder, const char *name);

/* Registers a stat that starts every frame at 0. */
telemd_stat telemd_register_counter(telemd_recorder *recorder, const char *name);

/* Registers a stat whose unit, direction ("lower" or "higher") or parent its name does not imply. */
telemd_stat telemd_declare(telemd_recorder *recorder, const char *name, const char *unit, const char *better,
                           const char *parent);

static inline void telemd_set(telemd_stat stat, float value) {
  if (stat.value) {
    *stat.value = value;
  }
}

/* Adds to the stat's value for this frame, starting from 0. */
static inline void telemd_add(telemd_stat stat, float value) {
  if (stat.value) {
    /* Absent is NaN, told by its bits because games are built with fast math. */
    uint32_t bits = 0;
    memcpy(&bits, stat.value, sizeof bits);
    *stat.value = (bits & 0x7fffffffU) > 0x7f800000U ? value : *stat.value + value;
  }
}

/* A running timer. Its fields are the recorder's own. */
typedef struct telemd_timer {
  telemd_stat stat;
  int64_t started_ns;
  int64_t claimed_ns;
} telemd_timer;

/* A timer adds its milliseconds to a stat. Timers nest, and end in reverse order. Stats named cpu/x
 * and render/x are exclusive: their timers leave out the time of other such timers within them.
 * A timer is also a scope, with the name of its stat. */
telemd_timer telemd_timer_begin(telemd_recorder *recorder, telemd_stat stat);
void telemd_timer_end(telemd_recorder *recorder, const telemd_timer *timer);

/* The same as telemd_scope_begin, for text whose size is known and which need not end in a zero. */
void telemd_scope_begin_sized(telemd_recorder *recorder, const char *name, size_t name_size, const char *subject,
                              size_t subject_size);

/* A scope is a named stretch of a thread's time. Any thread may record scopes, at any time, and only
 * those of slow frames, their neighbours and a few normal frames are sent. The name says what the
 * code does; the subject, which may be NULL, says to what, such as an asset's path. */
static inline void telemd_scope_begin(telemd_recorder *recorder, const char *name, const char *subject) {
  telemd_scope_begin_sized(recorder, name, name ? strlen(name) : 0, subject, subject ? strlen(subject) : 0);
}

/* Ends the calling thread's innermost scope. */
void telemd_scope_end(telemd_recorder *recorder);

/* Names the calling thread, which is otherwise "thread 1" or the like. The one that ends frames is
 * always "game", and threads that share a name are numbered. Any thread may call this. */
void telemd_name_thread(telemd_recorder *recorder, const char *name);

/* Ends the calling thread's scopes and gives up its place, of which a recorder has 128. A thread
 * that is about to exit should call this. */
void telemd_leave_thread(telemd_recorder *recorder);

/* Bounds what scopes add to the run: 32 KiB a second by default, of which two minutes' worth may be
 * spent at once. With 0, none are sent. Any thread may call this. */
void telemd_set_scope_budget(telemd_recorder *recorder, size_t bytes_per_second);

/* Counts the scopes that found no room: in memory, or, of the frames that matter, in the budget or a
 * batch. Any thread may call this. */
uint64_t telemd_dropped_scopes(const telemd_recorder *recorder);

/* Records something that happened in this frame, with up to 64 attributes. */
void telemd_event(telemd_recorder *recorder, const char *kind, const char *name, uint64_t entity,
                  const telemd_pair *attrs, size_t attr_count);

/* These hold from this frame on, and repeating them records nothing. The phases are "play" (the
 * default), "loading", "warmup" and "menu". */
void telemd_set_zone(telemd_recorder *recorder, const char *zone);
void telemd_set_phase(telemd_recorder *recorder, const char *phase);

/* Ends a frame that took ms milliseconds, and starts the next. A frame whose time is not from 0 to
 * a day is dropped.
 *
 * On Linux the recorder adds sched/run_queue, the ms that the calling thread waited for a CPU.
 * Registering that stat turns this off, whether or not it is ever set. */
void telemd_end_frame(telemd_recorder *recorder, float ms);

#ifdef __cplusplus
}
#endif

#endif
