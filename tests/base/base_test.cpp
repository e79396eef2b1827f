#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>

#include "base/files.h"
#include "base/safetensors.h"
#include "base/thread_pool.h"
#include "tests/support/errors.h"
#include "tests/support/temporary_folder.h"

namespace neume {
namespace {

namespace fs = std::filesystem;

TEST(Files, RoundTripsThroughNewFolders) {
  const TemporaryFolder folder;
  const std::string bytes(200000, '\0');
  write_file(folder / "a/b/c.bin", bytes);
  EXPECT_EQ(read_file(folder / "a/b/c.bin"), bytes);
}

TEST(Files, NamesWhatCannotBeRead) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_file(folder / "gone.txt"); }, fails_with("gone.txt: cannot read: No such file"));
  EXPECT_THAT([&] { read_file(folder.path()); }, fails_with("Is a directory"));
}

TEST(Files, AnUncommittedFileLeavesTheOldOneAlone) {
  const TemporaryFolder folder;
  write_file(folder / "a.txt", "old");
  {
    const WholeFile file(folder / "a.txt");
    write_file(file.temporary(), "new");
  }
  EXPECT_EQ(read_file(folder / "a.txt"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, WritesThroughALink) {
  const TemporaryFolder folder;
  write_file(folder / "a.txt", "old");
  fs::create_symlink("a.txt", folder / "link.txt");
  write_file(folder / "link.txt", "new");
  EXPECT_EQ(read_file(folder / "a.txt"), "new");
}

TEST(ThreadPool, VisitsEachIndexOnceEvenWhenNested) {
  ThreadPool pool(3);
  std::vector<std::atomic<int>> visits(1000);
  pool.parallel_for(100, [&](std::size_t outer, int worker) {
    pool.parallel_for(10, [&](std::size_t inner, int same) { visits[outer * 10 + inner] += worker == same ? 1 : 2; });
  });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
}

TEST(ThreadPool, RethrowsAndGoesOn) {
  ThreadPool pool(3);
  EXPECT_THAT([&] { pool.parallel_for(50, [](std::size_t, int) { throw Error("broken"); }); }, fails_with("broken"));
  std::atomic<std::size_t> sum = 0;
  pool.parallel_for(5, [&](std::size_t index, int) { sum += index; });
  EXPECT_EQ(sum, 10U);
}

const Safetensors kFile{{{"matrix", {{2, 2}, {1, -2.5, 0.1F, 4}}}, {"variance", {{1}, {1e6}}}}, {{"key", "value"}}};

TEST(Safetensors, RoundTrips) {
  const TemporaryFolder folder;
  write_safetensors(folder / "a", kFile, Storage::kFloat32);
  EXPECT_EQ(read_safetensors(folder / "a").arrays, kFile.arrays);
  EXPECT_EQ(read_safetensors(folder / "a").metadata, kFile.metadata);
}

TEST(Safetensors, HalfPrecisionKeepsVectorsExact) {
  const TemporaryFolder folder;
  write_safetensors(folder / "a", kFile, Storage::kFloat16);
  const Arrays arrays = read_safetensors(folder / "a").arrays;
  EXPECT_EQ(arrays.at("variance"), kFile.arrays.at("variance"));
  EXPECT_THAT(arrays.at("matrix").values, testing::ElementsAre(1, -2.5, 0.0999755859375F, 4));
}

TEST(Safetensors, RefusesEveryTruncation) {
  const TemporaryFolder folder;
  write_safetensors(folder / "a", kFile, Storage::kFloat32);
  const std::string bytes = read_file(folder / "a");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    write_file(folder / "cut", bytes.substr(0, size));
    EXPECT_THAT([&] { read_safetensors(folder / "cut"); }, fails_with(size > 8 ? "truncated" : "not a safetensors"));
  }
}

}  // namespace
}  // namespace neume
