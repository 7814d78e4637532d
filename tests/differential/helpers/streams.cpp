// The log through a real stream, and catching in a source that makes no call to torch.
#include <c10/util/Logging.h>

#include <iomanip>
#include <stdexcept>
#include <string>
#include <vector>

void log_to_stream(int count) {
  LOG(WARNING) << std::setw(4) << 7 << std::hex << 255 << std::vector<int>(count, 1) << std::endl;
}

std::string class_thrown_by(void (*action)()) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return std::string("runtime_error ") + error.what();
  } catch (const std::out_of_range&) {
    return "out_of_range";
  } catch (const std::logic_error& error) {
    const bool is_about_length = dynamic_cast<const std::length_error*>(&error) != nullptr;
    return std::string(is_about_length ? "length_error " : "logic_error ") + error.what();
  } catch (const std::bad_alloc& error) {
    return std::string("bad_alloc ") + error.what();
  }
  return "none";
}
