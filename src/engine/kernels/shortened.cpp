#include "engine/kernels/shortened.h"

namespace torchwick {
namespace {

// FNV-1a, halved to be a positive operand of asm, and odd so as never to be zero.
constexpr const char* kHashFunction =
    "__attribute__((host)) __attribute__((device)) constexpr unsigned long long "
    "__torchwick_hash(const char* text) { unsigned long long hash = 14695981039346656037ull; "
    "while (*text) hash = (hash ^ (unsigned char)*text++) * 1099511628211ull; "
    "return hash >> 1 | 1; }\n";

class TextWriter {
 public:
  TextWriter(const Outline& outline, const std::vector<KernelMark>* kept)
      : outline_(outline), kept_(kept), text_(kept != nullptr ? kHashFunction : "") {}

  std::string write(const Reached& reached) {
    for (size_t i = 0; i < reached.size(); ++i) {
      const Outline::Item& item = outline_.items()[i];
      if (!reached[i]) {
        copy_until(item.first, true);
        skip_until(item.end);
      } else if (kept_ != nullptr && item.is_kernel() && item.has_body() && !item.names.empty()) {
        choose_body(item);
      }
    }
    copy_until(outline_.tokens().size());
    return std::move(text_);
  }

 private:
  size_t end_of(size_t token) const {
    return outline_.offset_of(token) + outline_.tokens()[token].size();
  }

  // The pragmas before that token come too, but for those about a token that is skipped.
  void copy_until(size_t token, bool is_skipped = false) {
    if (token > next_) {
      copy_pragmas(next_, false);
      const size_t start = outline_.offset_of(next_);
      text_ += "\n" + outline_.marker_for(next_);
      text_.append(outline_.text(), start, end_of(token - 1) - start);
      while (pragma_ < outline_.pragmas().size() &&
             outline_.pragmas()[pragma_].next_token < token) {
        ++pragma_;
      }
      next_ = token;
    }
    copy_pragmas(token, is_skipped);
  }

  void skip_until(size_t token) {
    copy_pragmas(token - 1, true);
    next_ = token;
  }

  void copy_pragmas(size_t token, bool only_lasting) {
    const std::vector<Outline::Directive>& all = outline_.pragmas();
    for (; pragma_ < all.size() && all[pragma_].next_token <= token; ++pragma_) {
      if (!only_lasting || all[pragma_].has_lasting_effect()) {
        text_.append("\n").append(all[pragma_].text).append("\n");
      }
    }
  }

  void choose_body(const Outline::Item& item) {
    const std::string name(item.names[0]);
    std::string condition;
    for (const KernelMark& mark : *kept_) {
      if (mark.name == name && (mark.instance != 0) == item.is_template) {
        condition += " || __torchwick_instance == " + std::to_string(mark.instance) + "ull";
      }
    }
    if (!item.is_template && !condition.empty()) {
      return;
    }
    const std::string empty = "asm volatile(\"" + std::string(kEmptyKernelComment) + name +
                              " %0\" :: \"n\"(__torchwick_instance));";
    copy_until(item.body);
    text_ += "{ constexpr unsigned long long __torchwick_instance = ";
    text_ += item.is_template ? "__torchwick_hash(__PRETTY_FUNCTION__); " : "0; ";
    if (condition.empty()) {
      skip_until(item.end);
      text_ += empty + " }";
      return;
    }
    text_ += "if constexpr (false" + condition + ")";
    copy_until(item.end);
    text_ += " else { " + empty + " } }";
  }

  const Outline& outline_;
  const std::vector<KernelMark>* kept_;
  std::string text_;
  size_t next_ = 0;    // among the tokens
  size_t pragma_ = 0;  // the first that is neither written nor dropped
};

}  // namespace

std::string shortened(const Outline& outline, const Reached& reached) {
  return TextWriter(outline, nullptr).write(reached);
}

std::string with_only_kernels(const Outline& outline, const Reached& reached,
                              const std::vector<KernelMark>& kept) {
  return TextWriter(outline, &kept).write(reached);
}

}  // namespace torchwick
