#include <cstdlib>
#include <cstring>

#include "host.h"
#include "qagn.h"

struct qagn_model {
  qagn::Host host;
};

namespace {

char* copy_of(const char* text) {
  const size_t size = std::strlen(text) + 1;
  void* copy = std::malloc(size);
  return static_cast<char*>(copy ? std::memcpy(copy, text, size) : nullptr);
}

}  // namespace

qagn_model* qagn_load(const char* path, const char* device, char** error) {
  if (error) *error = nullptr;
  try {
    return new qagn_model{qagn::Host(path ? path : "", device ? device : "cpu")};
  } catch (const std::exception& failure) {
    if (error) *error = copy_of(failure.what());
  } catch (...) {
    if (error) *error = copy_of("the model can't be loaded");
  }
  return nullptr;
}

char* qagn_answer(const qagn_model* model, const char* record, size_t length, int top_k) {
  if (!model || !record) return nullptr;
  try {
    return copy_of(model->host.answer({{std::string(record, length)}}, top_k).rows[0].c_str());
  } catch (...) {
    return nullptr;
  }
}

void qagn_free(char* text) { std::free(text); }

void qagn_unload(qagn_model* model) { delete model; }
