#include "cli/progress.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

namespace outfall::cli {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

TEST(ProgressLine, HasABarOnlyIfThereIsAnEnd) {
  Progress progress{.records_read = 5000, .bytes_read = 4 << 20, .records = 1000};
  EXPECT_EQ(progress_line(progress, 2s, 80), "5,000 records  4.0 MB  2.0 MB/s  1,000 committed  2.0s");
  progress.work_done = 1;
  progress.work_total = 4;
  EXPECT_EQ(progress_line(progress, 2s, 80),
            "[====            ]  25%  5,000 records  4.0 MB  2.0 MB/s  6.0s left");
}

TEST(ProgressLine, NeverWraps) {
  EXPECT_TRUE(rc::check([](std::uint32_t read, std::uint64_t done, std::uint64_t total, std::uint32_t ms) {
    const auto columns = *rc::gen::inRange<std::size_t>(1, 200);
    RC_ASSERT(progress_line({read, read, done, total}, Duration(ms), columns).size() < columns);
  }));
}

TEST(Summary, TellsCountsRejectsAndFailures) {
  EXPECT_THAT(summary_lines({}, 12ms, "/r"), ElementsAre("Nothing new landed (12ms)."));
  const Progress progress{.bytes_read = 4 << 20,
                          .records = 5000,
                          .rejected = 2,
                          .files = 1,
                          .stored_bytes = 1 << 20,
                          .counts = {{"tombstones skipped", 3}},
                          .failures = 1};
  EXPECT_THAT(summary_lines(progress, 2s, "/r"),
              ElementsAre("Landed 4,995 records in 2.0s: 4.0 MB read at 2.0 MB/s, 1.0 MB stored in 1 file.",
                          "  tombstones skipped: 3", "Rejected 2 records, kept with the reasons in /r",
                          "Part of the source was not read: see 1 warning above."));
}

}  // namespace
}  // namespace outfall::cli
