#pragma once

#include <memory>
#include <string_view>

#include "execute/predict/predictor.h"
#include "schedules/listed_schedule.h"

namespace ringside {

/// The algorithm of the rows that a schedule file gives.
constexpr std::string_view file_schedule_name = "schedule";

/// Times the request's schedule, or adds it to the library's algorithms if all are asked for. Throws an InputError if
/// it doesn't fit the request.
std::unique_ptr<Predictor> with_schedule(std::unique_ptr<Predictor> library, const PredictContext& context);

/// What is synthesised for the request's first group and largest size. Throws an InputError if nothing can be.
ListedSchedule synthesised_schedule(const Machine& machine, const PredictRequest& request);

}  // namespace ringside
