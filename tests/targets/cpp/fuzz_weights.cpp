// Loads mutations of a .weights file: only the intact one may be accepted, and a refusal must
// leave the model as it was. Arguments: the file, a scratch file, a seed, the number of cases.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "dense_net_test.hpp"

static std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned edits = random() % 4; edits-- && !bytes.empty();) {
    const size_t at = random() % (random() % 2 && bytes.size() > 64 ? 64 : bytes.size());
    switch (random() % 6) {
      case 0: bytes[at] = char(bytes[at] ^ 1 << random() % 8); break;
      case 1: bytes[at] = char(random()); break;
      case 2: bytes.resize(random() % bytes.size()); break;
      case 3: bytes.insert(at, random() % 5000, char(random())); break;
      case 4: bytes.erase(at, random() % 64); break;
      default: bytes += char(random());
    }
  }
  return bytes;
}

int main(int, char** argv) {
  std::string intact(1 << 20, 0);
  FILE* file = std::fopen(argv[1], "rb");
  intact.resize(std::fread(&intact[0], 1, intact.size(), file));
  std::fclose(file);
  std::mt19937 random(unsigned(std::atoi(argv[3])));
  dense_net::Model model;
  long counts[8] = {};
  for (long cases = std::atol(argv[4]); cases--;) {
    const std::string bytes = mutated(intact, random);
    file = std::fopen(argv[2], "wb");
    std::fwrite(bytes.data(), 1, bytes.size(), file);
    std::fclose(file);
    const int status = model.load(argv[2]);
    if ((status == 0) != (bytes == intact)) return 1;
    if (dense_net::test::error(model) > dense_net::test::tolerance) return 2;
    ++counts[status];
  }
  std::printf("%ld %ld %ld\n", counts[0], counts[dense_net_FOREIGN_FILE],
              counts[dense_net_DAMAGED_FILE]);
}
