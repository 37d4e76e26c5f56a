#include "host.h"

#include <ATen/Parallel.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/script.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "builder.h"
#include "question.h"

namespace qagn {
namespace {

constexpr int kFormatVersion = 2;
constexpr int64_t kNodeBudget = 20'000;
constexpr double kCheckTolerance = 1e-3;
constexpr const char* kBases[] = {"guessed", "inferred", "stated"};

// The profiling executor spends seconds specialising on shapes that never recur. The setting is per thread.
class PlainExecution {
 public:
  PlainExecution() { torch::jit::setGraphExecutorOptimize(false); }
  ~PlainExecution() { torch::jit::setGraphExecutorOptimize(before_); }

 private:
  const bool before_ = torch::jit::getGraphExecutorOptimize();
};

std::string first_line(const std::exception& error) {
  const std::string message = error.what();
  return message.substr(0, message.find('\n'));
}

double six_digits(double probability) {
  const double scale = std::pow(10.0, std::min(5 - std::floor(std::log10(std::max(probability, 1e-30))), 22.0));
  return std::min(std::round(probability * scale) / scale, 1.0);
}

struct Scores {
  torch::Tensor log_probabilities, seen, bases;  // an export of format 1 gives no bases
};

Json answer_row(const Question& question, const Columns& graphs, int64_t index, const Scores& scores, int top_k) {
  const int64_t first_name = graphs.name_offsets[index];
  const float* score = scores.log_probabilities.data_ptr<float>() + first_name - index;
  const auto hash = [&](size_t candidate) { return graphs.name_keys[(first_name + candidate) * kNameKeys]; };
  std::vector<size_t> order(question.record.candidates.size());
  if (std::any_of(score, score + order.size(), [](float value) { return std::isnan(value); }))
    throw std::runtime_error("the model's scores for this record are not numbers; train the model again");
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return score[a] != score[b] ? score[a] > score[b] : hash(a) < hash(b); });
  order.resize(std::min<size_t>(order.size(), std::max(top_k, 1)));

  Json ranking = Json::array();
  for (const size_t c : order)
    ranking.push_back({{"candidate", question.candidate(c)}, {"probability", six_digits(std::exp(double{score[c]}))}});
  Json row = {{"id", question.id}, {"answer", ranking[0]["candidate"]}, {"probability", ranking[0]["probability"]}};
  if (scores.bases.defined()) row["basis"] = kBases[scores.bases.data_ptr<uint8_t>()[first_name - index + order[0]]];
  row["ranking"] = std::move(ranking);
  if (scores.seen.data_ptr<bool>()[index]) row["seen_in_training"] = true;
  return row;
}

// cuDNN wants an LSTM's weights in one block, or it warns and copies them at every call.
void make_contiguous(const torch::jit::Module& model) {
  constexpr int64_t kWeightsInALayer = 4, kLstm = 2;
  const torch::NoGradGuard no_gradients;
  for (const torch::jit::Module& part : model.modules()) {
    if (part.type()->name()->name() != "LSTM" || !part.hasattr("bias_ih_l0") || part.hasattr("weight_hr_l0")) continue;
    const std::vector<torch::Tensor> weights = part.attr("_flat_weights").toTensorVector();
    const bool both_ways = part.hasattr("weight_ih_l0_reverse");
    const int64_t layers = weights.size() / kWeightsInALayer / (both_ways ? 2 : 1);
    at::_cudnn_rnn_flatten_weight(weights, kWeightsInALayer, weights[0].size(1), kLstm, weights[1].size(1),
                                  /*proj_size=*/0, layers, /*batch_first=*/true, both_ways);
  }
}

}  // namespace

struct Host::Model {
  torch::Device device;
  torch::jit::Module module;
  Parts parts = {};
  bool knows_relations = false;  // of the questions that it was fitted on

  Scores score(Columns& graphs) const {
    const c10::InferenceMode no_gradients;
    const PlainExecution plain;
    c10::Dict<std::string, torch::Tensor> columns;
    graphs.for_each_column([&](const char* name, auto& values, int64_t width) {
      using Value = typename std::decay_t<decltype(values)>::value_type;
      const int64_t size = values.size();
      const auto shape = width ? std::vector<int64_t>{size / width, width} : std::vector<int64_t>{size};
      const auto type = torch::dtype<Value>();
      columns.insert(name,
                     (size ? torch::from_blob(values.data(), shape, type) : torch::empty(shape, type)).to(device));
    });
    std::vector<c10::IValue> keys{columns.at("record_fingerprint")};
    if (knows_relations) keys.push_back(columns.at("record_question"));
    const torch::Tensor seen = module.get_method("seen")(keys).toTensor().cpu();
    // Without normalisers, the module works them out.
    if (!module.find_method("judge"))
      return {module.get_method("forward")({columns}).toTensor().cpu().contiguous(), seen, {}};
    const auto outputs = module.get_method("judge")({columns}).toTuple();
    return {outputs->elements()[0].toTensor().cpu().contiguous(), seen, outputs->elements()[3].toTensor().cpu()};
  }

  void check_manifest(const Json& manifest) {
    if (manifest.at("format_version") > kFormatVersion)
      throw std::runtime_error("the model has format version " + manifest["format_version"].dump() +
                               "; upgrade the host");
    if (manifest.at("needs_text"))
      throw std::runtime_error("this host serves only static-vector models; answer with qagn-predict");
    parts.coreference = manifest.at("architecture").at("coreference");
    parts.windows = false;
    if (!manifest.contains("columns")) return;  // format 1 doesn't name them
    std::set<std::string> read = manifest["columns"];
    parts = Parts::reading(read, parts.coreference);
    knows_relations = read.contains("record_question");
    read.erase("node_normalisers");
    Columns().for_each_column([&](const char* name, auto&, int) { read.erase(name); });
    if (!read.empty())
      throw std::runtime_error("the model reads " + *read.begin() + ", which this host can't build; upgrade it");
  }

  void check_answers(const Json& checks) const {
    Columns graphs{.parts = parts};
    for (const Json& record : checks.at("records")) append_graph(Question({record.dump()}).record, graphs);
    const auto expected = torch::tensor(checks.at("probabilities").get<std::vector<float>>());
    if (!torch::allclose(score(graphs).log_probabilities.exp(), expected, 0, kCheckTolerance))
      throw std::runtime_error("the model no longer gives the answers that it gave when it was exported");
  }

  // Fills the rows of the questions at `places`. A batch that fails is halved, until its cause stands alone.
  void answer(std::deque<Question>& questions, std::vector<size_t> places, int top_k, std::vector<Json>& rows) const {
    for (size_t next = 0; next < places.size();) {
      std::vector<size_t> built;
      const size_t first = next;
      try {
        Columns graphs{.parts = parts};
        while (next < places.size() && graphs.node_offsets.back() + graphs.name_offsets.back() < kNodeBudget) {
          const size_t place = places[next++];
          try {
            append_graph(questions[place].record, graphs);
            built.push_back(place);
          } catch (const LimitError& error) {
            questions[place].refuse("too_large", error.what());
          }
        }
        if (built.empty()) continue;
        const Scores scores = score(graphs);
        for (size_t i = 0; i < built.size(); ++i)
          rows[built[i]] = answer_row(questions[built[i]], graphs, i, scores, top_k);
      } catch (const std::exception& error) {
        if (next - first == 1) {
          questions[places[first]].refuse("no_score", error.what());
          continue;
        }
        const auto begin = places.begin() + first, end = places.begin() + next, middle = begin + (end - begin) / 2;
        answer(questions, {begin, middle}, top_k, rows);
        answer(questions, {middle, end}, top_k, rows);
      }
    }
  }
};

Host::Host(const std::string& path, const std::string& device) {
  try {
    torch::jit::ExtraFilesMap files{{"manifest.json", ""}, {"checks.json", ""}};
    const torch::Device place(device);
    model_.reset(new Model{place, torch::jit::load(path, place, files)});
    if (files["manifest.json"].empty()) throw std::runtime_error("not a model from `qagn export`");
    if (place.is_cuda()) make_contiguous(model_->module);
    model_->check_manifest(Json::parse(files["manifest.json"]));
    model_->check_answers(Json::parse(files["checks.json"]));
  } catch (const std::exception& error) {
    throw std::runtime_error(path + ": " + first_line(error));
  }
}

Host::~Host() = default;

void Host::use_one_core() { at::set_num_threads(1); }

Answers Host::answer(const std::vector<Piece>& records, int top_k, const std::string& file) const {
  std::deque<Question> questions;
  std::vector<size_t> places;
  for (const Piece& piece : records)
    if (!questions.emplace_back(piece).refused()) places.push_back(questions.size() - 1);
  std::vector<Json> rows(records.size());
  model_->answer(questions, places, top_k, rows);

  Answers answers;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (const Question& question = questions[i]; question.refused()) {
      ++answers.errors;
      rows[i] = {{"id", question.id}};
      if (!file.empty()) rows[i].update({{"file", file}, {"line", records[i].line}});
      rows[i].update({{"code", question.code}, {"error", question.cause}});
    }
    answers.rows.push_back(dump_json(rows[i]));
  }
  return answers;
}

}  // namespace qagn
