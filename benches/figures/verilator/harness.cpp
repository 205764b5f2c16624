// Runs launches of an exported design in Verilator, with nothing else in the loop but a minimal AXI memory.
//
//   harness REPEATS [OFFSET WORD | OFFSET @FILE]...
//
// A word goes to the register at OFFSET. A file is a buffer: its address goes there, and its result back to the file.
// It prints the cycles of one launch, and the CPU seconds of all launches.
#include "Vdesign.h"
#include <cstdio>
#include <cstring>
#include <ctime>
#include <deque>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

// As in the built-in memory model, so that both count the same cycles.
constexpr uint64_t READ_LATENCY = 32, WRITE_LATENCY = 8;
constexpr unsigned BUS_BYTES = 16, SPACING_BITS = 44;

using Bytes = std::vector<char>;

struct Burst {
    uint64_t due;
    char* at;
    unsigned beats;
};

struct Beat {
    char bytes[BUS_BYTES];
    unsigned strobes;
};

struct Bench {
    Vdesign top;
    std::vector<Bytes> buffers;
    std::deque<Burst> reads, writes;
    std::deque<Beat> beats;
    std::deque<uint64_t> responses;
    uint64_t now = 0;

    char* locate(uint64_t address) {
        return buffers[(address >> SPACING_BITS) - 1].data() + address % (1ull << SPACING_BITS);
    }

    // No output depends on an input of the same cycle, so the outputs may be read before the first `eval`.
    void cycle() {
        read();
        write();
        top.ap_clk = 0;
        top.eval();
        top.ap_clk = 1;
        top.eval();
        now++;
    }

    void read() {
        top.m_axi_gmem_rvalid = !reads.empty() && reads.front().due <= now;
        if (top.m_axi_gmem_rvalid) {
            Burst& burst = reads.front();
            memcpy(top.m_axi_gmem_rdata.data(), burst.at, BUS_BYTES);
            top.m_axi_gmem_rlast = burst.beats == 1;
            if (top.m_axi_gmem_rready) {
                burst.at += BUS_BYTES;
                if (--burst.beats == 0) reads.pop_front();
            }
        }
        if (top.m_axi_gmem_arvalid) {
            reads.push_back({now + READ_LATENCY, locate(top.m_axi_gmem_araddr), top.m_axi_gmem_arlen + 1u});
        }
    }

    void write() {
        top.m_axi_gmem_bvalid = !responses.empty() && responses.front() <= now;
        if (top.m_axi_gmem_bvalid && top.m_axi_gmem_bready) responses.pop_front();
        if (top.m_axi_gmem_awvalid) writes.push_back({0, locate(top.m_axi_gmem_awaddr), top.m_axi_gmem_awlen + 1u});
        if (top.m_axi_gmem_wvalid) {
            beats.push_back({{}, top.m_axi_gmem_wstrb});
            memcpy(beats.back().bytes, top.m_axi_gmem_wdata.data(), BUS_BYTES);
        }
        for (; !writes.empty() && !beats.empty(); beats.pop_front()) {
            Burst& burst = writes.front();
            for (unsigned byte = 0; byte < BUS_BYTES; byte++) {
                if (beats.front().strobes >> byte & 1) burst.at[byte] = beats.front().bytes[byte];
            }
            burst.at += BUS_BYTES;
            if (--burst.beats == 0) {
                writes.pop_front();
                responses.push_back(now + WRITE_LATENCY);
            }
        }
    }

    void set(uint32_t offset, uint32_t word) {
        top.s_axi_control_awaddr = offset;
        top.s_axi_control_wdata = word;
        top.s_axi_control_awvalid = top.s_axi_control_wvalid = 1;
        while (!top.s_axi_control_awready) cycle();
        cycle();
        top.s_axi_control_awvalid = top.s_axi_control_wvalid = 0;
        while (!top.s_axi_control_bvalid) cycle();
        cycle();
    }

    uint64_t launch(const std::vector<std::pair<uint32_t, uint32_t>>& registers) {
        top.s_axi_control_wstrb = 0xf;
        top.s_axi_control_bready = top.m_axi_gmem_arready = top.m_axi_gmem_awready = top.m_axi_gmem_wready = 1;
        for (int level : {0, 1}) {
            top.ap_rst_n = level;
            top.ap_clk = 0;
            top.eval();
            top.ap_clk = 1;
            top.eval();
        }
        for (auto [offset, word] : registers) set(offset, word);
        for (uint32_t enable_then_start : {0x04, 0x08, 0x00}) set(enable_then_start, 1);
        const uint64_t start = now;
        while (!top.__SYM__interrupt) cycle();
        return now - start + 1;
    }
};

int main(int count, char** arguments) {
    std::vector<std::pair<uint32_t, uint32_t>> registers;
    std::vector<const char*> files;
    std::vector<Bytes> buffers;
    for (int at = 2; at + 1 < count; at += 2) {
        const uint32_t offset = std::stoul(arguments[at]);
        if (arguments[at + 1][0] != '@') {
            registers.push_back({offset, std::stoul(arguments[at + 1])});
            continue;
        }
        files.push_back(arguments[at + 1] + 1);
        std::ifstream file(files.back(), std::ios::binary);
        buffers.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
        registers.push_back({offset, 0});
        registers.push_back({offset + 4, buffers.size() << (SPACING_BITS - 32)});
    }

    static Bench bench;
    uint64_t cycles = 0;
    const clock_t start = clock();
    for (int left = std::stoi(arguments[1]); left > 0; left--) {
        bench.buffers = buffers;
        cycles = bench.launch(registers);
    }
    printf("%llu %f\n", static_cast<unsigned long long>(cycles), double(clock() - start) / CLOCKS_PER_SEC);
    for (size_t at = 0; at < files.size(); at++) {
        std::ofstream(files[at], std::ios::binary).write(bench.buffers[at].data(), bench.buffers[at].size());
    }
}
