// Runs one launch of an exported design on LiteDRAM, and prints its cycles.
//
// Usage: harness MEMORY [OFFSET WORD]...
// The file MEMORY holds whole pages from address 0, and gets what the launch leaves there. The pairs are the writes to
// the control registers, of which the last starts the launch.
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "Vdesign.h"
#include "Vdram.h"

#define MASTER(signal) design.m_axi_gmem_##signal
#define CONTROL(signal) design.s_axi_control_##signal
#define TO_DRAM(signal) dram.axi_##signal = MASTER(signal);
#define TO_DESIGN(signal) MASTER(signal) = dram.axi_##signal;

constexpr unsigned BEAT_BYTES = 16, PAGE_BEATS = 256;
constexpr uint64_t MOST_CYCLES = 20'000'000;

static Vdesign design;
static Vdram dram;
static uint64_t now;

double sc_time_stamp() { return 0; }

static void settle() {
    dram.clk = 0;
    dram.eval();
}

static void edge() {
    dram.clk = 1;
    dram.eval();
    if (++now > MOST_CYCLES) {
        fprintf(stderr, "the launch does not end\n");
        exit(1);
    }
}

// The host's own access to the memory, as one burst.
static void transfer_page(uint32_t address, char* data, bool write) {
    dram.axi_araddr = dram.axi_awaddr = address;
    dram.axi_arlen = dram.axi_awlen = PAGE_BEATS - 1;
    dram.axi_wstrb = 0xffff;
    dram.axi_rready = dram.axi_bready = 1;
    bool asking = true, done = false;
    for (unsigned beat = 0; !done; edge()) {
        dram.axi_arvalid = asking && !write;
        dram.axi_awvalid = asking && write;
        dram.axi_wvalid = write && beat < PAGE_BEATS;
        dram.axi_wlast = beat == PAGE_BEATS - 1;
        if (dram.axi_wvalid) memcpy(dram.axi_wdata.data(), data + BEAT_BYTES * beat, BEAT_BYTES);
        settle();
        asking &= !(write ? dram.axi_awready : dram.axi_arready);
        if (dram.axi_rvalid) memcpy(data + BEAT_BYTES * beat, dram.axi_rdata.data(), BEAT_BYTES);
        beat += dram.axi_rvalid || (dram.axi_wvalid && dram.axi_wready);
        done = dram.axi_bvalid || (dram.axi_rvalid && dram.axi_rlast);
    }
}

static void transfer(std::vector<char>& memory, bool write) {
    for (size_t at = 0; at < memory.size(); at += PAGE_BEATS * BEAT_BYTES) transfer_page(at, &memory[at], write);
}

// One cycle of both. No output of the design depends on an input in the same cycle.
static void cycle() {
    TO_DRAM(araddr) TO_DRAM(arlen) TO_DRAM(arvalid) TO_DRAM(rready)
    TO_DRAM(awaddr) TO_DRAM(awlen) TO_DRAM(awvalid) TO_DRAM(bready)
    TO_DRAM(wdata) TO_DRAM(wstrb) TO_DRAM(wlast) TO_DRAM(wvalid)
    settle();
    TO_DESIGN(arready) TO_DESIGN(rdata) TO_DESIGN(rlast) TO_DESIGN(rvalid)
    TO_DESIGN(awready) TO_DESIGN(wready) TO_DESIGN(bvalid)
    design.ap_clk = 0;
    design.eval();
    design.ap_clk = 1;
    design.eval();
    edge();
}

static void write_register(uint32_t offset, uint32_t word) {
    CONTROL(awaddr) = offset;
    CONTROL(wdata) = word;
    CONTROL(wstrb) = 15;
    CONTROL(awvalid) = CONTROL(wvalid) = CONTROL(bready) = 1;
    for (bool answered = false; !answered;) {
        bool address_taken = CONTROL(awready), data_taken = CONTROL(wready);
        answered = CONTROL(bvalid);
        cycle();
        if (address_taken) CONTROL(awvalid) = 0;
        if (data_taken) CONTROL(wvalid) = 0;
    }
}

int main(int count, char** arguments) {
    dram.axi_arsize = dram.axi_awsize = 4;
    dram.axi_arburst = dram.axi_awburst = 1;
    for (dram.rst = 1; now < 4;) cycle();
    dram.rst = 0;
    design.ap_rst_n = 1;
    cycle();

    std::ifstream file(arguments[1], std::ios::binary);
    std::vector<char> memory(std::istreambuf_iterator<char>(file), {});
    transfer(memory, true);
    for (int at = 2; at + 1 < count; at += 2) write_register(std::stoul(arguments[at]), std::stoul(arguments[at + 1]));

    uint64_t start = now;
    while (!design.__SYM__interrupt) cycle();
    printf("%s\n", std::to_string(now - start).c_str());

    transfer(memory, false);
    std::ofstream(arguments[1], std::ios::binary).write(memory.data(), memory.size());
}
