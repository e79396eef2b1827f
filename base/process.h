#pragma once

#include <string>
#include <vector>

namespace neume {

/// Another program, started without a shell. The destructor stops it if it is still running.
class Process {
 public:
  /// The open files that become its standard streams.
  struct Streams {
    int input, output, errors;
  };

  /// `command` is the program, which is looked for on the PATH, and its arguments. Throws a `std::system_error` if it
  /// does not start.
  Process(std::vector<std::string> command, Streams streams);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits for the end, and returns how it failed, such as "exited with 3", or nothing if it did not.
  std::string wait();

 private:
  int id_ = 0;
};

}  // namespace neume
