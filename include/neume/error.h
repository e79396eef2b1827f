#pragma once

#include <stdexcept>

namespace neume {

/// An input or the machine failed. The message is one line that names the file or key and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The call itself was wrong: an unknown name, or options that cannot go together.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The caller asked for the work to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace neume
