/* Plays a short run through the C interface, compiled as C. */
#include "telemd/telemd.h"

void play_from_c(telemd_recorder *recorder) {
  const telemd_pair attrs[] = {{"from", "low"}, {"to", "hibernated"}};
  const telemd_stat gpu = telemd_register(recorder, "gpu_ms");
  const telemd_stat sleeps = telemd_register_counter(recorder, "sleeps/enemy");
  telemd_register(recorder, "never_set");
  telemd_set_zone(recorder, "stairs");
  telemd_set_phase(recorder, "play");
  telemd_set(gpu, 6);
  telemd_end_frame(recorder, 500);

  telemd_set_zone(recorder, "stairs");
  telemd_set_phase(recorder, "menu");
  telemd_add(sleeps, 2);
  telemd_add(telemd_register(recorder, "SLEEPS/enemy"), 1);
  telemd_add(telemd_declare(recorder, "ping", "ms", "lower", "net"), 40);
  telemd_event(recorder, "tier", "enemy", 88, attrs, 2);
  telemd_end_frame(recorder, 500);
  telemd_end_frame(recorder, 20);
}

void scopes_from_c(telemd_recorder *recorder) {
  telemd_scope_end(recorder); /* of nothing */
  telemd_scope_begin(recorder, "Load", "maps/crypt");
  telemd_scope_begin(recorder, NULL, NULL);
  telemd_scope_end(recorder);
  telemd_scope_end(recorder);
  telemd_scope_end(recorder);
}
