// Plays the scripts of the conformance suite, which sdk/conformance/README.md describes.
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "telemd/telemd.h"

namespace {

using Step = std::vector<std::string>;

Step parse(const std::string &line) {
  Step step(1);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') {
      step.emplace_back();
    } else if (line[i] == '%') {
      step.back().push_back(static_cast<char>(std::stoi(line.substr(i + 1, 2), nullptr, 16)));
      i += 2;
    } else {
      step.back().push_back(line[i]);
    }
  }
  return step;
}

telemd_recorder *open(const Step &step) {
  telemd_options options{};
  options.nats_url = step[2].c_str();
  options.token = step[3].c_str();
  options.run.id = step[4].c_str();
  options.run.game = step[5].c_str();
  options.run.build = step[6].c_str();
  options.run.config = step[7].c_str();
  options.run.device = step[8].c_str();
  options.buffer_bytes = std::stoul(step[9]);
  return telemd_open(&options);
}

void event(telemd_recorder *recorder, const Step &step) {
  std::vector<telemd_pair> attrs;
  for (std::size_t i = 4; i < step.size(); i += 2) {
    attrs.push_back({step[i].c_str(), step[i + 1].c_str()});
  }
  telemd_event(recorder, step[1].c_str(), step[2].c_str(), std::stoull(step[3]), attrs.data(), attrs.size());
}

void play(telemd_recorder *&recorder, const Step &step) {
  const std::string &verb = step[0];
  if (verb == "open") {
    recorder = open(step);
  } else if (verb == "set") {
    telemd_set(telemd_register(recorder, step[1].c_str()), std::stof(step[2]));
  } else if (verb == "count") {
    telemd_add(telemd_register_counter(recorder, step[1].c_str()), std::stof(step[2]));
  } else if (verb == "zone") {
    telemd_set_zone(recorder, step[1].c_str());
  } else if (verb == "phase") {
    telemd_set_phase(recorder, step[1].c_str());
  } else if (verb == "event") {
    event(recorder, step);
  } else if (verb == "begin") {
    telemd_scope_begin(recorder, step[1].c_str(), step[2].c_str());
  } else if (verb == "end") {
    telemd_scope_end(recorder);
  } else if (verb == "sleep") {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(step[1])));
  } else if (verb == "frame") {
    telemd_end_frame(recorder, std::stof(step[1]));
  } else if (verb == "dropped") {
    telemd_set(telemd_register(recorder, "dropped"), static_cast<float>(telemd_dropped(recorder)));
  } else if (verb == "exit") {
    telemd_close(recorder, 60000);
    recorder = nullptr;
  } else {
    std::abort();
  }
}

}  // namespace

int main(int argc, char **argv) {
  telemd_recorder *recorder = nullptr;
  for (int part = 1; part == 1 || recorder != nullptr; ++part) {
    const std::string path = std::string(argv[argc - 1]) + "/" + std::to_string(part);
    std::ifstream script;
    for (script.open(path); !script.is_open(); script.open(path)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    for (std::string line; std::getline(script, line);) {
      play(recorder, parse(line));
    }
    const std::ofstream done(path + ".done");
  }
}
