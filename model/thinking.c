#include "model/thinking.h"

static const struct {
  const char *opening, *closing;
} pairs[] = {
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<thought>", "</thought>"},
    {"<reasoning>", "</reasoning>"},
    {"<seed:think>", "</seed:think>"},
    {"<|START_THINKING|>", "<|END_THINKING|>"},
    {"<|channel>thought", "<channel|>"},
    {"[THINK]", "[/THINK]"},
    {"<|channel|>analysis<|message|>", "<|channel|>final<|message|>"},
};

static bool is_at(const char *at, const char *to, const char *tag) {
  return strlen(tag) <= (size_t)(to - at) && memcmp(at, tag, strlen(tag)) == 0;
}

bt_thinking_tag bt_thinking_tag_find(const char *from, const char *to) {
  for (const char *at = from; at < to; at++) {
    if (*at != '<' && *at != '[') continue;
    for (size_t i = 0; i < BT_COUNT(pairs); i++) {
      if (is_at(at, to, pairs[i].opening)) return (bt_thinking_tag){at, at + strlen(pairs[i].opening), false};
      if (is_at(at, to, pairs[i].closing)) return (bt_thinking_tag){at, at + strlen(pairs[i].closing), true};
    }
  }
  return (bt_thinking_tag){0};
}
