#ifndef QPTR_TESTS_SUPPORT_IS_OK_H_
#define QPTR_TESTS_SUPPORT_IS_OK_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest/gtest.h"

namespace qptr::test {

// EXPECT_TRUE(IsOk(result)) prints the error's message as it is, line breaks included.
inline testing::AssertionResult IsOk(const absl::Status& status) {
  return status.ok() ? testing::AssertionSuccess()
                     : testing::AssertionFailure() << status.message();
}

template <typename T>
testing::AssertionResult IsOk(const absl::StatusOr<T>& result) {
  return IsOk(result.status());
}

}  // namespace qptr::test

#endif  // QPTR_TESTS_SUPPORT_IS_OK_H_
