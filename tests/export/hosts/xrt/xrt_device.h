// A stand-in for what the exported header uses of XRT, on the simulated board.

#pragma once

#include <string>

namespace xrt {

struct device {};

// In the place of an xclbin: the path of the kernel's XML.
struct uuid {
    std::string xml;
};

}
