// torch::nn::functional, torch::fft and torch::special.
#pragma once

namespace F = torch::nn::functional;

inline Tensor interpolate(const Tensor& x, int mode,
                          const std::optional<std::vector<int64_t>>& size,
                          const std::optional<std::vector<double>>& scale,
                          std::optional<bool> aligns, std::optional<bool> recomputes,
                          bool antialias) {
  const F::InterpolateFuncOptions::mode_t modes[] = {
      torch::kNearest,   torch::kLinear, torch::kBilinear,    torch::kBicubic,
      torch::kTrilinear, torch::kArea,   torch::kNearestExact};
  return F::interpolate(x, F::InterpolateFuncOptions()
                               .mode(modes[mode])
                               .size(size)
                               .scale_factor(scale)
                               .align_corners(aligns)
                               .recompute_scale_factor(recomputes)
                               .antialias(antialias));
}

inline void add_functional(Cases& cases) {
  TENSORS(elu, F::elu(x), F::elu(x * 9, F::ELUFuncOptions().alpha(0.3).inplace(true)));
  TENSORS(celu, F::celu(x), F::celu(x * 9, F::CELUFuncOptions().alpha(0.3).inplace(true)));
  TENSORS(leaky_relu, F::leaky_relu(x),
          F::leaky_relu(x * 9, F::LeakyReLUFuncOptions().negative_slope(0.3).inplace(true)));
  TENSORS(hardtanh, F::hardtanh(x),
          F::hardtanh(x * 9, F::HardtanhFuncOptions().min_val(-0.2).max_val(0.4).inplace(true)));
  TENSORS(relu, F::relu(x), F::relu(x * 9, F::ReLUFuncOptions().inplace(true)));
  TENSORS(relu6, F::relu6(x), F::relu6(x * 9, F::ReLU6FuncOptions().inplace(true)));
  TENSORS(selu, F::selu(x), F::selu(x * 9, F::SELUFuncOptions().inplace(true)));
  TENSORS(dropout, F::dropout(x), F::dropout(x * 9, F::DropoutFuncOptions().p(0.3).inplace(true)));
  TENSORS(relu_in_place, F::relu(x, true));
  TENSORS(dropout_off, F::dropout(x, F::DropoutFuncOptions().training(false).p(x.dim())));
  TENSORS(threshold, F::threshold(x, F::ThresholdFuncOptions(0.1, 7)),
          F::threshold(x * 1, F::ThresholdFuncOptions(0.1, 7).inplace(true)));
  TENSORS(shrinks, F::hardshrink(x), F::softshrink(x), F::hardshrink(x, 0.9), F::softshrink(x, 0.9),
          F::tanhshrink(x));
  TENSORS(smooth, F::softplus(x), F::softplus(x, F::SoftplusFuncOptions().beta(2).threshold(1)),
          F::gelu(x), F::gelu(x, F::GELUFuncOptions().approximate("tanh")), F::silu(x), F::mish(x),
          F::logsigmoid(x), F::softsign(x), F::prelu(x, at::full({1}, 0.2)));
  TENSORS(glu, F::glu(x), F::glu(x, 0));
  TENSORS(softmax, F::softmax(x, -1), F::softmin(x, F::SoftminFuncOptions(0).dtype(at::kDouble)),
          F::log_softmax(x, 0));
  TENSORS(
      conv1d, F::conv1d(x, at::randn({2, 2, 2})),
      F::conv1d(x, at::randn({2, 2, 2}),
                F::Conv1dFuncOptions().bias(at::ones({2})).stride(2).padding({1}).dilation({1})),
      F::conv1d(x, at::randn({2, 2, 2}), F::Conv1dFuncOptions().padding(torch::kValid)),
      F::conv1d(x, at::randn({2, 2, 2}), F::Conv1dFuncOptions().padding(torch::kSame).dilation(2)),
      F::conv1d(x, at::randn({2, 2, 2}).narrow(1, 0, 1),
                F::Conv1dFuncOptions().padding(1).groups(2)));
  TENSORS(
      conv_transpose1d, F::conv_transpose1d(x, at::randn({2, 2, 2})),
      F::conv_transpose1d(
          x, at::randn({2, 2, 2}),
          F::ConvTranspose1dFuncOptions().stride(3).padding(1).output_padding(2).dilation(2).groups(
              2)));
  TENSORS(pool1d, F::avg_pool1d(x, F::AvgPool1dFuncOptions(2)),
          F::avg_pool1d(x, F::AvgPool1dFuncOptions(3)
                               .stride({1})
                               .padding(1)
                               .ceil_mode(true)
                               .count_include_pad(false)
                               .divisor_override(2)),
          F::max_pool1d(x, F::MaxPool1dFuncOptions(2).stride(1).padding(1).dilation(2)),
          std::get<1>(F::max_pool1d_with_indices(x, F::MaxPool1dFuncOptions(3).ceil_mode(true))));
  TENSORS(adaptive1d, F::adaptive_avg_pool1d(x, F::AdaptiveAvgPool1dFuncOptions(2)),
          F::adaptive_max_pool1d(x, F::AdaptiveMaxPool1dFuncOptions(3)));
  TENSORS(
      conv2d, F::conv2d(x, at::randn({2, 2, 2, 2})),
      F::conv2d(
          x, at::randn({2, 2, 2, 2}),
          F::Conv2dFuncOptions().bias(at::ones({2})).stride(2).padding({1, 2}).dilation({1, 2})),
      F::conv2d(x, at::randn({2, 2, 2, 2}), F::Conv2dFuncOptions().padding(torch::kValid)),
      F::conv2d(x, at::randn({2, 2, 2, 2}),
                F::Conv2dFuncOptions().padding(torch::kSame).dilation(2)),
      F::conv2d(x, at::randn({2, 2, 2, 2}).narrow(1, 0, 1),
                F::Conv2dFuncOptions().padding(1).groups(2)));
  TENSORS(
      conv_transpose2d, F::conv_transpose2d(x, at::randn({2, 2, 2, 2})),
      F::conv_transpose2d(
          x, at::randn({2, 2, 2, 2}),
          F::ConvTranspose2dFuncOptions().stride(3).padding(1).output_padding(2).dilation(2).groups(
              2)));
  TENSORS(pool2d, F::avg_pool2d(x, F::AvgPool2dFuncOptions(2)),
          F::avg_pool2d(x, F::AvgPool2dFuncOptions(3)
                               .stride({1, 2})
                               .padding(1)
                               .ceil_mode(true)
                               .count_include_pad(false)
                               .divisor_override(2)),
          F::max_pool2d(x, F::MaxPool2dFuncOptions(2).stride(1).padding(1).dilation(2)),
          std::get<1>(F::max_pool2d_with_indices(x, F::MaxPool2dFuncOptions(3).ceil_mode(true))));
  TENSORS(adaptive2d, F::adaptive_avg_pool2d(x, F::AdaptiveAvgPool2dFuncOptions(2)),
          F::adaptive_max_pool2d(x, F::AdaptiveMaxPool2dFuncOptions({1, 2})));
  TENSORS(conv3d, F::conv3d(x, at::randn({2, 2, 2, 2, 2})),
          F::conv3d(x, at::randn({2, 2, 2, 2, 2}),
                    F::Conv3dFuncOptions()
                        .bias(at::ones({2}))
                        .stride(2)
                        .padding({1, 2, 1})
                        .dilation({1, 2, 1})),
          F::conv3d(x, at::randn({2, 2, 2, 2, 2}), F::Conv3dFuncOptions().padding(torch::kValid)),
          F::conv3d(x, at::randn({2, 2, 2, 2, 2}),
                    F::Conv3dFuncOptions().padding(torch::kSame).dilation(2)),
          F::conv3d(x, at::randn({2, 2, 2, 2, 2}).narrow(1, 0, 1),
                    F::Conv3dFuncOptions().padding(1).groups(2)));
  TENSORS(
      conv_transpose3d, F::conv_transpose3d(x, at::randn({2, 2, 2, 2, 2})),
      F::conv_transpose3d(
          x, at::randn({2, 2, 2, 2, 2}),
          F::ConvTranspose3dFuncOptions().stride(3).padding(1).output_padding(2).dilation(2).groups(
              2)));
  TENSORS(pool3d, F::avg_pool3d(x, F::AvgPool3dFuncOptions(2)),
          F::avg_pool3d(x, F::AvgPool3dFuncOptions(3)
                               .stride({1, 2, 1})
                               .padding(1)
                               .ceil_mode(true)
                               .count_include_pad(false)
                               .divisor_override(2)),
          F::max_pool3d(x, F::MaxPool3dFuncOptions(2).stride(1).padding(1).dilation(2)),
          std::get<1>(F::max_pool3d_with_indices(x, F::MaxPool3dFuncOptions(3).ceil_mode(true))));
  TENSORS(adaptive3d, F::adaptive_avg_pool3d(x, F::AdaptiveAvgPool3dFuncOptions(2)),
          F::adaptive_max_pool3d(x, F::AdaptiveMaxPool3dFuncOptions({1, 2, 1})));
  TENSORS(adaptive_in_part,
          F::adaptive_avg_pool2d(x, F::AdaptiveAvgPool2dFuncOptions({std::nullopt, 2})));
  TENSORS(too_many_values, F::max_pool2d(x, F::MaxPool2dFuncOptions({1, 2, 3})));
  TENSORS(linear, F::linear(x, at::randn({3, x.size(-1)})),
          F::linear(x, at::randn({3, x.size(-1)}), at::randn({3})),
          F::bilinear(x, x, at::randn({2, x.size(-1), x.size(-1)})), F::one_hot(at::arange(3), 4));
  TENSORS(pad, F::pad(x, F::PadFuncOptions({1, 0}).value(2)),
          F::pad(x, F::PadFuncOptions({1, 0}).mode(torch::kCircular)));
  TENSORS(normalize, F::normalize(x),
          F::normalize(x, F::NormalizeFuncOptions().p(1).dim(-1).eps(2)));
  TENSORS(layer_norm,
          F::layer_norm(
              x, F::LayerNormFuncOptions({x.size(-1)}).eps(0.1).bias(at::ones({x.size(-1)}))));
  TENSORS(group_norm, F::group_norm(x, F::GroupNormFuncOptions(2).weight(at::randn({x.size(1)}))));
  TENSORS(batch_norm, F::batch_norm(x, at::ones({x.size(1)}), at::full({x.size(1)}, 2.0)),
          F::batch_norm(x, {}, {}, F::BatchNormFuncOptions().training(true)));
  TENSORS(instance_norm, F::instance_norm(x));
  TENSORS(distances, F::cosine_similarity(x, y),
          F::pairwise_distance(x, y, F::PairwiseDistanceFuncOptions().p(1).keepdim(true)));
  TENSORS(grid_sample, F::grid_sample(x, at::randn({2, 3, 3, 2})),
          F::grid_sample(x, at::randn({2, 3, 3, 2}),
                         F::GridSampleFuncOptions()
                             .mode(torch::kBicubic)
                             .padding_mode(torch::kBorder)
                             .align_corners(true)));
  TENSORS(unfold, F::unfold(x, F::UnfoldFuncOptions({2, 1}).padding(1).stride(2).dilation({1, 2})));
  TENSORS(fold, F::fold(x, F::FoldFuncOptions({2, 4}, {2, 1})));
  TENSORS(pixels, F::pixel_shuffle(F::pixel_unshuffle(x, 2), 2));
  TENSORS(l1_loss, F::l1_loss(x, y), F::l1_loss(x, y, torch::kNone));
  TENSORS(mse_loss, F::mse_loss(x, y), F::mse_loss(x, y, F::MSELossFuncOptions(torch::kSum)));
  TENSORS(robust_losses, F::smooth_l1_loss(x, y),
          F::smooth_l1_loss(x, y, F::SmoothL1LossFuncOptions().beta(0.2)),
          F::huber_loss(x, y, F::HuberLossFuncOptions().delta(0.3).reduction(torch::kSum)));
  TENSORS(class_losses, F::nll_loss(x, at::arange(2)),
          F::cross_entropy(x, at::arange(2),
                           F::CrossEntropyFuncOptions().label_smoothing(0.1).ignore_index(0)));
  TENSORS(binary_loss,
          F::binary_cross_entropy(x.sigmoid(), y.sigmoid(),
                                  F::BinaryCrossEntropyFuncOptions().weight(at::full({1}, 2.0))));
  TENSORS(logit_loss,
          F::binary_cross_entropy_with_logits(
              x, y, F::BinaryCrossEntropyWithLogitsFuncOptions().pos_weight(at::full({1}, 2.0))));
}

#define SPECIAL(label, name, ...)                              \
  STEPS(special_##label, Tensor out = at::zeros({0}); return { \
      {torch::special::name(__VA_ARGS__), torch::special::name##_out(out, __VA_ARGS__)}, ""})
#define OF_ONE(name) SPECIAL(name, name, x)
#define OF_EITHER(name)                    \
  SPECIAL(name, name, x, y);               \
  SPECIAL(name##_of_number, name, 2.5, y); \
  SPECIAL(name##_by_number, name, x, 3)

inline void add_transforms(Cases& cases) {
  TENSORS(fft, torch::fft::fft(x), torch::fft::fft(x, 3, 0, "ortho"), torch::fft::fft2(x),
          torch::fft::fftn(x), torch::fft::fftn(x, {3}, {0}, "forward"));
  TENSORS(ifft, torch::fft::ifft(x), torch::fft::ifft(x, 3, 0, "ortho"), torch::fft::ifft2(x),
          torch::fft::ifftn(x), torch::fft::ifftn(x, {3}, {0}, "forward"));
  TENSORS(rfft, torch::fft::rfft(x), torch::fft::rfft(x, 3, 0, "ortho"), torch::fft::rfft2(x),
          torch::fft::rfftn(x), torch::fft::rfftn(x, {3}, {0}, "forward"));
  TENSORS(irfft, torch::fft::irfft(x), torch::fft::irfft(x, 3, 0, "ortho"), torch::fft::irfft2(x),
          torch::fft::irfftn(x), torch::fft::irfftn(x, {3}, {0}, "forward"));
  TENSORS(hfft, torch::fft::hfft(x), torch::fft::hfft(x, 3, 0, "ortho"), torch::fft::hfft2(x),
          torch::fft::hfftn(x), torch::fft::hfftn(x, {3}, {0}, "forward"));
  TENSORS(ihfft, torch::fft::ihfft(x), torch::fft::ihfft(x, 3, 0, "ortho"), torch::fft::ihfft2(x),
          torch::fft::ihfftn(x), torch::fft::ihfftn(x, {3}, {0}, "forward"));
  TENSORS(frequencies, torch::fft::fftfreq(5), torch::fft::rfftfreq(4, 0.5, torch::requires_grad()),
          torch::fft::fftshift(x), torch::fft::ifftshift(x, {0}));
  OF_ONE(airy_ai);
  OF_ONE(bessel_j0);
  OF_ONE(bessel_j1);
  OF_ONE(bessel_y0);
  OF_ONE(bessel_y1);
  OF_ONE(digamma);
  OF_ONE(entr);
  OF_ONE(erf);
  OF_ONE(erfc);
  OF_ONE(erfcx);
  OF_ONE(erfinv);
  OF_ONE(exp2);
  OF_ONE(expit);
  OF_ONE(expm1);
  OF_ONE(gammaln);
  OF_ONE(i0);
  OF_ONE(i0e);
  OF_ONE(i1);
  OF_ONE(i1e);
  OF_ONE(log1p);
  OF_ONE(log_ndtr);
  OF_ONE(modified_bessel_i0);
  OF_ONE(modified_bessel_i1);
  OF_ONE(modified_bessel_k0);
  OF_ONE(modified_bessel_k1);
  OF_ONE(ndtr);
  OF_ONE(ndtri);
  OF_ONE(psi);
  OF_ONE(scaled_modified_bessel_k0);
  OF_ONE(scaled_modified_bessel_k1);
  OF_ONE(sinc);
  OF_ONE(spherical_bessel_j0);
  OF_ONE(logit);
  OF_ONE(round);
  OF_EITHER(chebyshev_polynomial_t);
  OF_EITHER(chebyshev_polynomial_u);
  OF_EITHER(chebyshev_polynomial_v);
  OF_EITHER(chebyshev_polynomial_w);
  OF_EITHER(shifted_chebyshev_polynomial_t);
  OF_EITHER(shifted_chebyshev_polynomial_u);
  OF_EITHER(shifted_chebyshev_polynomial_v);
  OF_EITHER(shifted_chebyshev_polynomial_w);
  OF_EITHER(hermite_polynomial_h);
  OF_EITHER(hermite_polynomial_he);
  OF_EITHER(laguerre_polynomial_l);
  OF_EITHER(legendre_polynomial_p);
  OF_EITHER(xlog1py);
  OF_EITHER(xlogy);
  OF_EITHER(zeta);
  SPECIAL(gammainc, gammainc, x, y);
  SPECIAL(gammaincc, gammaincc, x, y);
  SPECIAL(multigammaln, multigammaln, x.abs() + 2, 2);
  SPECIAL(polygamma, polygamma, 2, x);
  SPECIAL(logsumexp, logsumexp, x, {0}, true);
  TENSORS(special_softmax, torch::special::softmax(x, 0, at::kDouble),
          torch::special::log_softmax(x, 0, std::nullopt));
}
