#pragma once

/// The parts of the Standard MIDI File format that its reader and its writer share.
namespace neume::midi {

/// Status bytes. A channel message has its channel in the low four bits.
inline constexpr int kNoteOff = 0x80, kNoteOn = 0x90, kControl = 0xB0, kProgramChange = 0xC0, kChannelPressure = 0xD0;
inline constexpr int kPitchWheel = 0xE0, kSystemExclusive = 0xF0, kEscape = 0xF7, kMeta = 0xFF;
/// Kinds of meta event.
inline constexpr int kTrackName = 0x03, kLyric = 0x05, kEndOfTrack = 0x2F, kTempo = 0x51;
inline constexpr int kTimeSignature = 0x58, kKeySignature = 0x59;

inline constexpr int kChannels = 16, kDrumChannel = 9, kKeys = 128;
/// 120 beats a minute, which holds until a file sets a tempo.
inline constexpr int kDefaultQuarterUs = 500'000;

/// A note of unknown loudness has the plain velocity. General MIDI takes off 40 dB for a tenth of the velocity.
inline constexpr int kPlainVelocity = 100, kFullVelocity = 127;
inline constexpr double kVelocityDecadeDb = 40;

}  // namespace neume::midi
