#include "dsl/files.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/scratch_directory.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

class Files : public testing::Test, protected test::ScratchDirectory {};

void put(const std::string& path, const std::string& bytes) {
  OutputFile file(path);
  file.write(bytes.data(), std::ssize(bytes));
  file.commit();
}

TEST_F(Files, ReadingStopsAtTheEnd) {
  const InputFile file(write("a", "0123456789"));
  char bytes[4] = {};
  file.read(7, bytes, 3);
  EXPECT_STREQ(bytes, "789");
  EXPECT_EQ(file.peek(8, 100), "89");
  EXPECT_EQ(file.peek(20, 1), "");
  EXPECT_THROW(file.read(8, bytes, 3), Error);
  EXPECT_THROW(file.require(1, INT64_MAX), Error);
}

TEST_F(Files, APipeIsRefusedAsInputWithoutWaiting) {
  ASSERT_EQ(::mkfifo(path("pipe").c_str(), 0600), 0);
  EXPECT_THROW(InputFile{path("pipe")}, Error);
}

TEST_F(Files, NothingChangesBeforeTheCommit) {
  write("old", "old");
  for (const char* name : {"old", "new"}) {
    OutputFile file(path(name));
    file.write("abc", 3);
    file.finish();
    EXPECT_EQ(read("old"), "old");
    EXPECT_FALSE(fs::exists(path("new")));
    EXPECT_THROW(file.write("d", 1), Error);
  }
  EXPECT_EQ(names(), Names{"old"});
}

TEST_F(Files, AProcessThatDiesWhileComputingLeavesNothing) {
  const pid_t child = ::fork();
  if (child == 0) {
    const OutputFile file(path("a"));
    ::_exit(0);
  }
  ASSERT_EQ(::waitpid(child, nullptr, 0), child);
  EXPECT_EQ(names(), Names{});
}

TEST_F(Files, AReaderOfTheOldFileIsNotDisturbed) {
  const InputFile reader(write("a", "old"));
  put(path("a"), "newer");
  EXPECT_EQ(reader.peek(0, 10), "old");
  EXPECT_EQ(read("a"), "newer");
  EXPECT_EQ(names(), Names{"a"});
}

TEST_F(Files, PermissionsAreKeptOrFollowTheUmask) {
  fs::permissions(write("old", "old"), fs::perms{0664});
  const mode_t previous = ::umask(027);
  put(path("old"), "1");
  put(path("new"), "2");
  ::umask(previous);
  EXPECT_EQ(fs::status(path("old")).permissions(), fs::perms{0664});
  EXPECT_EQ(fs::status(path("new")).permissions(), fs::perms{0640});
}

TEST_F(Files, AReadOnlyFileIsNotReplaced) {
  if (::geteuid() == 0) GTEST_SKIP() << "root may write anything";
  fs::permissions(write("a", "old"), fs::perms{0444});
  EXPECT_THROW(OutputFile{path("a")}, Error);
}

TEST_F(Files, LinksAreFollowedEvenToAMissingFile) {
  fs::create_directory(path("folder"));
  fs::create_symlink("../target", path("folder/second"));
  fs::create_symlink("folder/second", path("first"));
  for (const char* bytes : {"made", "replaced"}) {
    put(path("first"), bytes);
    EXPECT_EQ(read("target"), bytes);
    EXPECT_TRUE(fs::is_symlink(path("first")) && fs::is_symlink(path("folder/second")));
  }
}

TEST_F(Files, UnwritablePathsAreRefusedAtOnce) {
  fs::create_symlink("loop", path("loop"));
  for (const std::string& bad :
       {std::string(), path(), path("missing/a"), path("missing/"), path("loop"), path(std::string(300, 'a'))}) {
    EXPECT_THROW(OutputFile{bad}, Error) << bad;
  }
  EXPECT_NO_THROW(put(path(std::string(255, 'a')), "the longest name"));
}

TEST_F(Files, APipeIsWrittenInPlace) {
  ASSERT_EQ(::mkfifo(path("pipe").c_str(), 0600), 0);
  const int reader = ::open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  put(path("pipe"), "abc");
  char bytes[4] = {};
  EXPECT_EQ(::read(reader, bytes, 3), 3);
  ::close(reader);
  EXPECT_STREQ(bytes, "abc");
  EXPECT_TRUE(fs::is_fifo(path("pipe")));
}

TEST_F(Files, ARedirectedDescriptorKeepsItsPlace) {
  const int descriptor = ::open(write("log", "first ").c_str(), O_WRONLY | O_APPEND);
  put("/dev/fd/" + std::to_string(descriptor), "second");
  ::close(descriptor);
  EXPECT_EQ(read("log"), "first second");
}

}  // namespace
}  // namespace weft
