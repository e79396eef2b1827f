# The classifier on 900 clips of MIR-1K, tested on the other 100, as in Wang and Jang's paper. They do not list their
# clips; these were drawn at random from all but the two singers who validate unvoiced.yaml.
extends: unvoiced.yaml

sets:
  mir1k-separated: null
  mir1k:
    splits:
      valid: []
      test: [
        abjones_2_03, abjones_2_09, abjones_2_11, abjones_4_05, abjones_4_08, amy_10_05, amy_1_03, amy_1_07, amy_4_05,
        amy_5_01, amy_5_04, amy_5_07, amy_6_06, amy_6_08, amy_6_10, amy_8_01, amy_9_06, Ani_1_03, Ani_2_03, Ani_4_03,
        Ani_4_07, Ani_4_10, Ani_5_02, Ani_5_06, annar_1_08, annar_4_02, annar_4_08, annar_5_06, ariel_1_04,
        ariel_3_03, ariel_5_02, bobon_1_07, bobon_5_04, bobon_5_06, davidson_1_03, davidson_1_06, davidson_2_07,
        davidson_3_08, davidson_3_10, davidson_4_02, davidson_5_06, davidson_5_11, fdps_1_08, fdps_1_12, fdps_2_08,
        fdps_4_02, fdps_5_04, geniusturtle_1_03, geniusturtle_2_02, geniusturtle_2_08, geniusturtle_3_01,
        geniusturtle_3_06, geniusturtle_3_08, geniusturtle_6_05, geniusturtle_7_12, heycat_1_01, heycat_1_04,
        heycat_3_02, heycat_5_04, heycat_5_06, heycat_5_08, jmzen_2_07, jmzen_4_06, jmzen_5_09, Kenshin_3_07,
        khair_1_08, khair_2_02, khair_4_01, khair_4_07, khair_5_06, leon_1_01, leon_1_11, leon_3_04, leon_4_01,
        leon_4_04, leon_4_06, leon_6_03, leon_6_04, leon_7_13, leon_8_01, leon_8_03, leon_8_06, stool_1_09,
        stool_3_01, stool_3_06, titon_1_06, titon_2_04, titon_2_06, titon_3_07, titon_5_01, yifen_1_14, yifen_2_03,
        yifen_2_10, yifen_2_12, yifen_3_04, yifen_4_04, yifen_5_02, yifen_5_03, yifen_5_07, yifen_5_08]

train:
  tune_on: train
