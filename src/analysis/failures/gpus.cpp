// A GPU failed, can't be used, or doesn't suit the build.
#include "analysis/check/gpu_systems.h"
#include "analysis/failures/known_failure.h"

namespace ringside {
namespace {

bool is_amd(const Symptom& symptom) {
  return is_amd_gpu(symptom.evidence.gpu) || mentions(symptom.evidence.run.tool, "rccl") ||
         symptom.says("HIP |hipError|hipify|HSA_|rccl|by GPU node");
}

Explanation explain_gpu_fault(const Symptom& symptom) {
  return {"A GPU failed while it ran.",
          {{is_amd(symptom) ? "Look for amdgpu lines in that host's dmesg, and read rocm-smi --showrasinfo there."
                            : "Look for Xid lines in that host's dmesg, and run dcgmi diag there."}}};
}

Explanation explain_bad_access(const Symptom& symptom) {
  Explanation explanation = explain_gpu_fault(symptom);
  explanation.meaning = "A kernel on the GPU crashed. That is a bug in a program, or else a faulty GPU.";
  explanation.steps.push_back({"If it follows the host and not the rank, it is the GPU."});
  return explanation;
}

Explanation explain_missing_gpu(const Symptom& symptom) {
  return {
      "A rank could not use its GPU.",
      {{is_amd(symptom)
            ? "Check that rocm-smi shows a GPU for each rank inside the job, and that the job can open "
              "/dev/kfd and /dev/dri (the groups video and render)."
            : "Check that nvidia-smi shows a GPU for each rank inside the job, and that no other process holds it."},
       {"Each process must see all its node's GPUs: under Slurm ask for --gpus-per-node, not --gpus-per-task."}}};
}

Explanation explain_wrong_build(const Symptom& symptom) {
  const std::string version = value_of(symptom.evidence.run.facts, Topic::library_version);
  const std::string& gpu = symptom.evidence.gpu;
  return {
      text("This build{} doesn't fit {}: it is older than the GPU, or was compiled for another architecture.",
           version.empty() ? "" : " of the library, " + version + ",", gpu.empty() ? "the GPU" : "the " + gpu),
      {{is_amd(symptom) ? "Use a build of RCCL and of the program for the gfx target that rocminfo shows, and unset "
                          "HSA_OVERRIDE_GFX_VERSION."
                        : "Upgrade NCCL to a version that supports this GPU, and rebuild the program with its "
                          "architecture in NVCC_GENCODE."}}};
}

constexpr KnownFailure gpus_rows[] = {
    {Code::gpu_error, Gravity::fatal_here,
     "uncorrectable ECC|uncorrectable NVLink|unspecified launch failure|fallen off the bus|GPU is lost|HW Exception by "
     "GPU|GPU Hang|launch timed out|contained error|peer GPU memory over nvlink",
     explain_gpu_fault},
    {Code::gpu_error, Gravity::fatal_here,
     "illegal memory access|illegal instruction was|misaligned address|Memory access fault by "
     "GPU|MEMORY_APERTURE_VIOLATION|HSA_STATUS_ERROR_EXCEPTION",
     explain_bad_access},
    {Code::program_error, Gravity::fatal_here, "device-side assert",
     "An assertion failed in a kernel, usually for an index or a label that is out of range.",
     "Read the assertion above that line, and rerun with CUDA_LAUNCH_BLOCKING=1 to find its call."},
    {Code::build_mismatch, Gravity::fatal,
     "no kernel image|invalid device function|exceeds device/fn maxSharedMem|named symbol not "
     "found|hipErrorNoBinaryForGpu|Unable to find code object|invalid kernel file|device kernel image is "
     "invalid|INVALID_ISA|unsupported toolchain|operation cannot be performed in the present state&hip",
     explain_wrong_build},
    {Code::build_mismatch, Gravity::fatal, "Mismatched NCCL version|NCCL version mismatch",
     "The ranks use different versions of NCCL.",
     "Load the same build on every host; ldd shows which one a program finds."},
    {Code::gpu_unavailable, Gravity::fatal_here, "system not yet initialized|Cuda failure 802|Error 802|fabric manager",
     "The NVSwitch fabric is not up on that host.",
     "Start nvidia-fabricmanager there; its version must be the driver's."},
    {Code::gpu_unavailable, Gravity::fatal_here,
     "driver version is insufficient|unsupported display driver|forward compatibility|Driver/library version "
     "mismatch|driver on your system is too old|is a stub library|libnvidia-ml|nvmlInit",
     "The GPU's driver doesn't suit the CUDA libraries that the job loads.",
     "Use a build for that driver's CUDA version, or upgrade the driver; after an upgrade, reboot."},
    {Code::gpu_unavailable, Gravity::fatal_here,
     "invalid device ordinal|no CUDA-capable device|no ROCm-capable device|No CUDA GPUs are available|No HIP GPUs|busy "
     "or unavailable|Invalid number of GPUs|hipErrorNoDevice|nvmlDeviceGetHandleBy|no GPUs found|Failed to initialize "
     "NVML",
     explain_missing_gpu},
    {Code::duplicate_gpu, Gravity::fatal, "Duplicate GPU|ranks&using the same GPU",
     "Two ranks were given the same GPU.",
     "Start no more ranks per node than it has GPUs, have each select its own device, and check "
     "CUDA_VISIBLE_DEVICES."},
};

}  // namespace

std::span<const KnownFailure> gpu_failures() { return gpus_rows; }

}  // namespace ringside
