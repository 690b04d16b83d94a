#pragma once

#include <memory>
#include <string>
#include <vector>

#include "outfall/error.h"
#include "outfall/registry.h"

namespace outfall {

// The name in NAME or {type: NAME, ...}.
[[nodiscard]] const Setting& type_in(const Setting& choice);
// {type: TYPE, KEY: VALUE}, at the value's place.
[[nodiscard]] Setting with_type(std::string type, std::string key, Setting value);
// The options of a choice, checked against those that its type declares and those that any type may have.
[[nodiscard]] Setting options_in(const Setting& choice, std::vector<Option> declared,
                                 const std::vector<Option>& common);

// One of the registry's policies, with its options checked.
template <class Policy>
class Chosen {
 public:
  Chosen(const std::vector<PolicyType<Policy>>& types, const Setting& choice, const Setting& sink,
         const std::vector<Option>& common = {})
      : type_(find_type(types, type_in(choice))),
        options_(options_in(choice, type_.options, common)),
        sink_(sink) {
    try {
      sample_ = type_.make(options_, sink_);
    } catch (const Error&) {
      throw;
    } catch (const std::exception& error) {
      choice.refuse("'" + type_.name + "' failed: " + error.what());
    }
  }

  [[nodiscard]] const std::string& name() const { return type_.name; }
  // The instance that belongs to no task.
  [[nodiscard]] const Policy& sample() const { return *sample_; }
  [[nodiscard]] std::shared_ptr<const Policy> share() const { return sample_; }

  [[nodiscard]] std::unique_ptr<Policy> for_task(TaskContext& context) const {
    std::unique_ptr<Policy> policy = type_.make(options_, sink_);
    policy->prepare(context);
    return policy;
  }

 private:
  PolicyType<Policy> type_;
  Setting options_;
  Setting sink_;
  std::shared_ptr<const Policy> sample_;
};

}  // namespace outfall
