#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// Finds songs by paths such as "data/**/{id}.*".
///
///     {id}    the song's id: part of one name        *      any part of one name
///     {path}  the song's id, with its subfolders     **/    any folders, or none
///     .*      at the very end: any extension of the right kind
///
/// From the first name that holds one of these, letter case does not count, and hidden files are passed over.
namespace neume {

inline constexpr std::string_view kIdField = "{id}";
inline constexpr std::string_view kPathField = "{path}";
inline constexpr std::string_view kSplitField = "{split}";

/// No search enters a folder that holds this file. It keeps the store's own audio out of data sets.
inline constexpr std::string_view kStoreMarker = ".neume-store";

/// Whether the pattern names a file for each song.
inline bool has_song_field(std::string_view pattern) {
  return pattern.contains(kIdField) || pattern.contains(kPathField);
}

/// By id, which is empty if the pattern has none. More than one file for an id makes it ambiguous.
using FilesById = std::map<std::string, std::vector<std::filesystem::path>>;

/// `is_of_kind` judges the files that a final ".*" matches. A folder that does not exist holds nothing.
FilesById find_files(std::string_view pattern, const std::function<bool(const std::filesystem::path&)>& is_of_kind);

}  // namespace neume
